if exists("b:current_syntax")
  finish
endif
let b:current_syntax = "qlang"

syntax keyword qlangStatement break continue defer else for if in loop match return while
syntax keyword qlangKeyword as const enum extern fn impl let move pub self static struct trait type unsafe use var where
syntax keyword qlangBoolean false true
syntax match qlangKeyword "\<data\ze\s\+struct\>\|\<opaque\ze\s\+type\>\|^\s*\zs\%(extend\|package\)\>"
syntax keyword qlangConstant PI TAU
syntax match qlangType "\<\u\k*"
syntax match qlangFunction "\<\l\k*\ze("
syntax match qlangAttribute "@\k\+"
syntax match qlangQuoted "`\k\+`"
syntax match qlangNumber "\<\d[0-9_]*\%(\.\%([.a-zA-Z_]\)\@![0-9_]*\)\=\%([eE][-+]\=\d[0-9_]*\)\="
syntax match qlangNumber "\%(\k\|[].)]\)\@1<!\.\d[0-9_]*\%([eE][-+]\=\d[0-9_]*\)\="
syntax match qlangNumber "\<0[xXbBoO][0-9a-fA-F_]\+"
syntax region qlangString start=+\%(\<f\)\="+ skip=+\\.+ end=+"\|$+
syntax match qlangComment "//.*" contains=@Spell
syntax region qlangComment start="/\*" end="\*/" contains=@Spell

highlight default link qlangStatement Statement
highlight default link qlangKeyword Keyword
highlight default link qlangBoolean Boolean
highlight default link qlangConstant Constant
highlight default link qlangType Type
highlight default link qlangFunction Function
highlight default link qlangAttribute PreProc
highlight default link qlangNumber Number
highlight default link qlangString String
highlight default link qlangComment Comment
