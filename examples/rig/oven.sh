#!/bin/sh
# A simulated rig for `ltlpc run`: input CSV on standard input, record CSV on standard output.
# The oven has two lags, a dead time of 3 samples and correlated sensor noise, and starts each
# experiment wherever the last user left it. At 8 V its air settles at 72 degrees.
LC_ALL=C exec awk -F, -v experiment="${LTLPC_EXPERIMENT:-1}" '
function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand()) }
BEGIN {
  srand(experiment)
  print "Simulated oven, experiment " experiment
  print "heater,air"
  element = air = 4 * rand() - 2
  for (t = -3; t < 0; t++) volts[t] = 5
}
NR > 1 {
  volts[t] = $1
  noise = 0.7 * noise + 0.8 * normal()
  printf "%s,%.2f\n", $1, 60 + air + noise
  air += 0.15 * (element - air)
  element += 0.4 * (4 * (volts[t - 3] - 5) - element)
  t++
}'
