// The specification language. Numbers, terms and formulas share one expression syntax and are
// typed afterwards, so one token of lookahead decides nearly everything. Chains are loops: only
// brackets recurse.
grammar Ltl;

// These types are given before parsing: to a '[' after a temporal operator, and to words that are
// not reserved, where they stand as no name could.
tokens {
  WINDOW, UNIT, ONCE, HISTORICALLY, SINCE, XOR, AT,
  SIGNAL, PARAMETER, SETPOINT, DISTURBANCE, TUNABLE, CONTROLLER
}

// Each conjunct and each row of a matrix goes into the syntax tree as soon as it ends, so that its
// contexts can be freed. They would take four times the tree's memory.
@parser::members {
virtual void open() = 0;
virtual size_t fold(antlr4::ParserRuleContext* rule) = 0;
}

specification : (statements+=statement SEMICOLON*)* EOF ;

statement
  : keyword=(INPUT | SETPOINT | DISTURBANCE) name=NAME IN range=primary clauses+=clause*
  | keyword=(PARAMETER | TUNABLE) name=NAME IN range=primary
  | keyword=OUTPUT name=NAME clauses+=clause*
  | keyword=ASSUME value=expression
  | keyword=MODEL name=NAME (call=arguments | ASSIGN value=expression)?
  | keyword=(INITIAL | PRIOR | NOISE) name=NAME call=arguments?
  | keyword=RECORDS call=arguments
  | keyword=(CONST | ATOM | PROPERTY | SIGNAL | CONTROLLER) name=NAME ASSIGN value=expression
  ;
clause : keyword=(REST | FROM | AT) value=sum ;

arguments : LPAREN (items+=argument (COMMA items+=argument)*)? RPAREN ;
argument : (name=NAME ASSIGN)? value=expression ;

// Loosest first.
expression : operands+=disjunction (ops+=(IMPLIES | IFF | XOR) operands+=disjunction)* ;
disjunction : operands+=conjunction (ops+=OR operands+=conjunction)* ;
conjunction : operands+=succession (ops+=AND operands+=succession)* ;
succession locals [size_t place] @init { open(); } @after { $place = fold($ctx); }
  : operands+=temporal (ops+=until operands+=temporal)* ;
until : op=(UNTIL | SINCE) bounds=window? ;
temporal : ops+=prefix* operand=comparison ;
prefix : op=NOT | op=(NEXT | ALWAYS | EVENTUALLY | ONCE | HISTORICALLY) bounds=window? ;
window : WINDOW (first=sum ((COMMA | COLON | DOTS) last=sum)? | digits=DIGITS_DOTS last=sum) RBRACKET ;
comparison : operands+=sum (ops+=(LE | LT | GE | GT | EQ | NE | IN) operands+=sum)* ;
sum : operands+=product (ops+=(PLUS | MINUS) operands+=product)* ;
product : operands+=power (ops+=(TIMES | DIVIDE) operands+=power)* ;
power : operands+=primary (ops+=CARET operands+=primary)* ;

// The signs belong to the whole power that the primary opens: -2^2 is -4.
primary
  : signs+=(PLUS | MINUS)*
    ( word=NUMBER unit=UNIT?
    | word=(STRING | TRUE | FALSE | PI | INF)
    | word=(NAME | REST) call=arguments?
    | LPAREN inner=expression RPAREN
    | LBRACKET rows+=row (SEMICOLON rows+=row)* RBRACKET
    )
  ;
row locals [size_t place] @init { open(); } @after { $place = fold($ctx); }
  : items+=sum (COMMA items+=sum)* ;

// Words come first and together: the parser's driver relies on that range.
INPUT : 'input' ;
OUTPUT : 'output' ;
ASSUME : 'assume' ;
MODEL : 'model' ;
INITIAL : 'initial' ;
PRIOR : 'prior' ;
NOISE : 'noise' ;
RECORDS : 'records' ;
CONST : 'const' ;
ATOM : 'atom' ;
PROPERTY : 'property' ;
IN : 'in' ;
REST : 'rest' ;
FROM : 'from' ;
TRUE : 'true' ;
FALSE : 'false' ;
PI : 'pi' ;
INF : 'inf' ;
NEXT : 'X' | 'next' ;
ALWAYS : 'G' | 'always' ;
EVENTUALLY : 'F' | 'eventually' ;
UNTIL : 'U' | 'until' ;
NOT : '!' | 'not' | '\u00AC' ;
AND : '&' | '&&' | 'and' | '\u2227' ;
OR : '|' | '||' | 'or' | '\u2228' ;
IMPLIES : '->' | '=>' | 'implies' | '\u2192' ;
NAME : LETTER (LETTER | DIGIT)* ;

IFF : '<->' | '<=>' | '\u2194' ;
LE : '<=' | '\u2264' ;
LT : '<' ;
GE : '>=' | '\u2265' ;
GT : '>' ;
EQ : '==' ;
NE : '!=' | '\u2260' ;
ASSIGN : '=' ;
PLUS : '+' ;
MINUS : '-' | '\u2212' ;
TIMES : '*' ;
DIVIDE : '/' ;
CARET : '^' ;
LPAREN : '(' ;
RPAREN : ')' ;
LBRACKET : '[' ;
RBRACKET : ']' ;
COMMA : ',' ;
COLON : ':' ;
SEMICOLON : ';' ;
DOTS : '..' ;

// Longer than the number "1.", so that 1..4 is not read as 1. and .4
DIGITS_DOTS : DIGIT+ '..' ;
NUMBER : (DIGIT+ ('.' DIGIT*)? | '.' DIGIT+) ([eE] [+-]? DIGIT+)? ;
STRING : '"' ~["\r\n]* '"' | '\'' ~['\r\n]* '\'' | '\u201C' ~[\u201D\r\n]* '\u201D' ;

SPACE : [ \t\r\n\f\u00A0\u2000-\u200B\u202F\uFEFF]+ -> skip ;
COMMENT : (('#' | '//') ~[\r\n]* | '/*' (~'*' | '*'+ ~[*/])* '*'+ '/') -> skip ;

// The lexer drops nothing: these reach the driver, which reports them.
OPEN_COMMENT : '/*' ;
STRAY : . ;

fragment DIGIT : [0-9] ;
fragment LETTER : [a-zA-Z_\u00B5\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u1FFF\u3040-\uD7FF] ;
