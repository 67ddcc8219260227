qlpipe build wrong_argument.ql --emit llvm-ir
echo "status $?"
