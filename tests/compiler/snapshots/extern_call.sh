# Only the functions are compared: the rest of a module differs between versions of LLVM.
qlpipe build extern_call.ql --emit llvm-ir --passes 'function(simplifycfg,mem2reg)' -o extern_call.ll
echo "status $?"
sed -n -e '/^declare/p' -e '/^define/,/^}/p' extern_call.ll
