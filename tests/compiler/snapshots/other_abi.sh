qlpipe build other_abi.ql --emit llvm-ir
echo "status $?"
