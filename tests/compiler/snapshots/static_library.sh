qlpipe build static_library.ql --emit staticlib -o libweigh.a --header weigh.h
cat weigh.h
cc -Wall -Werror static_library.c -L. -lweigh -o weigh && ./weigh
echo "status $?"
