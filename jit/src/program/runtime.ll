; What a program needs at run time, over the C library alone. Only the definitions that it calls are linked into it.
; The syntax is what LLVM 15 to 22 all read.

declare i32 @dprintf(i32, ptr, ...)
declare void @exit(i32)
declare i32 @fflush(ptr)
declare void @perror(ptr)
declare i32 @printf(ptr, ...)
declare i32 @pthread_attr_destroy(ptr)
declare i32 @pthread_attr_getstack(ptr, ptr, ptr)
declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, i64)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_getattr_np(i64, ptr)
declare i32 @pthread_join(i64, ptr)
declare i64 @pthread_self()
declare i32 @putchar(i32)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @sscanf(ptr, ptr, ...)
declare double @strtod(ptr, ptr)
declare float @strtof(ptr, ptr)

; LLVM must not swap one of these calls for another, which the program might define for itself.
attributes #0 = { noinline nounwind "no-builtins" }

; ---- Starting and stopping

@qlpipe.fault = private unnamed_addr constant [26 x i8] c"error[fault]: %s\0A --> %s\0A\00"
@qlpipe.unwritten = private unnamed_addr constant [31 x i8] c"error: cannot write the output\00"

define linkonce void @qlpipe.fail(ptr %message, ptr %place) cold noreturn #0 {
  call i32 @fflush(ptr null)
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @qlpipe.fault, ptr %message, ptr %place)
  call void @exit(i32 1)
  unreachable
}

; The same in a program that was loaded into the compiler, which has the source to show.
define linkonce void @qlpipe.fail_to_host(i64 %show, i64 %host, ptr %message, i32 %file, i32 %start, i32 %end) cold noreturn #0 {
  call i32 @fflush(ptr null)
  %function = inttoptr i64 %show to ptr
  %context = inttoptr i64 %host to ptr
  call void %function(ptr %context, ptr %message, i32 %file, i32 %start, i32 %end)
  call void @exit(i32 1)
  unreachable
}

; Runs `i32 main(i64 stack_limit)` on a stack of 256 MiB, or on this thread's if the system refuses one.
define linkonce i32 @qlpipe.start(ptr %main) #0 {
entry:
  ; More room than any C library's pthread_attr_t takes.
  %attributes = alloca [16 x i64]
  %thread = alloca i64
  %result = alloca ptr
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 268435456)
  %error = call i32 @pthread_create(ptr %thread, ptr %attributes, ptr @qlpipe.thread, ptr %main)
  call i32 @pthread_attr_destroy(ptr %attributes)
  %started = icmp eq i32 %error, 0
  br i1 %started, label %wait, label %here
wait:
  %handle = load i64, ptr %thread
  call i32 @pthread_join(i64 %handle, ptr %result)
  br label %flush
here:
  %own = call ptr @qlpipe.thread(ptr %main)
  store ptr %own, ptr %result
  br label %flush
flush:
  %flushed = call i32 @fflush(ptr null)
  %written = icmp eq i32 %flushed, 0
  br i1 %written, label %done, label %failed
done:
  %word = load ptr, ptr %result
  %status = ptrtoint ptr %word to i32
  ret i32 %status
failed:
  call void @perror(ptr @qlpipe.unwritten)
  ret i32 1
}

define internal ptr @qlpipe.thread(ptr %main) #0 {
  %stack_limit = call i64 @qlpipe.find_stack_limit()
  %status = call i32 %main(i64 %stack_limit)
  %word = inttoptr i32 %status to ptr
  ret ptr %word
}

; ---- The stack

@qlpipe.cached_stack_limit = internal thread_local global i64 0

; The lowest address of this thread's stack. Finding it can mean reading a file, so each thread does that once.
define linkonce i64 @qlpipe.stack_limit() #0 {
entry:
  %known = load i64, ptr @qlpipe.cached_stack_limit
  %is_new = icmp eq i64 %known, 0
  br i1 %is_new, label %find, label %done
find:
  %found = call i64 @qlpipe.find_stack_limit()
  store i64 %found, ptr @qlpipe.cached_stack_limit
  ret i64 %found
done:
  ret i64 %known
}

; Gives 1, which no check will ever reach, if the C library does not know.
define internal i64 @qlpipe.find_stack_limit() #0 {
entry:
  %attributes = alloca [16 x i64]
  %lowest = alloca i64
  %size = alloca i64
  %thread = call i64 @pthread_self()
  %error = call i32 @pthread_getattr_np(i64 %thread, ptr %attributes)
  %is_known = icmp eq i32 %error, 0
  br i1 %is_known, label %known, label %unknown
known:
  call i32 @pthread_attr_getstack(ptr %attributes, ptr %lowest, ptr %size)
  call i32 @pthread_attr_destroy(ptr %attributes)
  %stack_limit = load i64, ptr %lowest
  ret i64 %stack_limit
unknown:
  ret i64 1
}

; ---- Printing, to the same text as the interpreter's

@qlpipe.string = private unnamed_addr constant [3 x i8] c"%s\00"
@qlpipe.true = private unnamed_addr constant [5 x i8] c"true\00"
@qlpipe.false = private unnamed_addr constant [6 x i8] c"false\00"
@qlpipe.signed = private unnamed_addr constant [5 x i8] c"%lld\00"
@qlpipe.unsigned = private unnamed_addr constant [5 x i8] c"%llu\00"

define linkonce void @qlpipe.print_text(ptr %text) #0 {
  call i32 (ptr, ...) @printf(ptr @qlpipe.string, ptr %text)
  ret void
}

define linkonce void @qlpipe.print_nul() #0 {
  call i32 @putchar(i32 0)
  ret void
}

define linkonce void @qlpipe.print_bool(i1 %value) #0 {
  %text = select i1 %value, ptr @qlpipe.true, ptr @qlpipe.false
  call void @qlpipe.print_text(ptr %text)
  ret void
}

define linkonce void @qlpipe.print_integer(i64 %value, i1 %is_signed) #0 {
  %format = select i1 %is_signed, ptr @qlpipe.signed, ptr @qlpipe.unsigned
  call i32 (ptr, ...) @printf(ptr %format, i64 %value)
  ret void
}

@qlpipe.nan = private unnamed_addr constant [4 x i8] c"NaN\00"
@qlpipe.infinity = private unnamed_addr constant [4 x i8] c"inf\00"
@qlpipe.zero = private unnamed_addr constant [4 x i8] c"0.0\00"

define linkonce void @qlpipe.print_float(double %value, i1 %is_single) #0 {
entry:
  %bits = bitcast double %value to i64
  %size_bits = and i64 %bits, 9223372036854775807
  %is_nan = fcmp uno double %value, %value
  br i1 %is_nan, label %nan, label %number
nan:
  call void @qlpipe.print_text(ptr @qlpipe.nan)
  ret void
number:
  %is_negative = icmp slt i64 %bits, 0
  br i1 %is_negative, label %minus, label %size
minus:
  call i32 @putchar(i32 45)
  br label %size
size:
  switch i64 %size_bits, label %finite [ i64 0, label %zero  i64 9218868437227405312, label %infinity ]
zero:
  call void @qlpipe.print_text(ptr @qlpipe.zero)
  ret void
infinity:
  call void @qlpipe.print_text(ptr @qlpipe.infinity)
  ret void
finite:
  %positive = bitcast i64 %size_bits to double
  call void @qlpipe.print_shortest(double %positive, i1 %is_single)
  ret void
}

; No decimal point is written or read as such, because it depends on the locale.
@qlpipe.exact = private unnamed_addr constant [6 x i8] c"%.40e\00"
@qlpipe.parts = private unnamed_addr constant [30 x i8] c"%1llu%*[^0-9]%18llu%*[0-9]e%d\00"
@qlpipe.scaled = private unnamed_addr constant [8 x i8] c"%llue%d\00"

; Prints the fewest digits that read back as a positive value, and of those the nearest to it.
define internal void @qlpipe.print_shortest(double %value, i1 %is_single) #0 {
entry:
  %text = alloca [64 x i8]
  %first_slot = alloca i64
  %rest_slot = alloca i64
  %exponent_slot = alloca i32
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 64, ptr @qlpipe.exact, double %value)
  call i32 (ptr, ptr, ...) @sscanf(ptr %text, ptr @qlpipe.parts, ptr %first_slot, ptr %rest_slot, ptr %exponent_slot)
  %first = load i64, ptr %first_slot
  %rest = load i64, ptr %rest_slot
  %exponent = load i32, ptr %exponent_slot
  %high = mul i64 %first, 1000000000000000000
  %nineteen = add i64 %high, %rest
  br label %try
try:
  %count = phi i32 [ 1, %entry ], [ %more, %lengthen ]
  %unit = phi i64 [ 1000000000000000000, %entry ], [ %finer, %lengthen ]
  %scale = phi i32 [ %exponent, %entry ], [ %lower, %lengthen ]
  %down = udiv i64 %nineteen, %unit
  %up = add i64 %down, 1
  %dropped = urem i64 %nineteen, %unit
  %twice = shl i64 %dropped, 1
  %rounds_up = icmp uge i64 %twice, %unit
  %nearer = select i1 %rounds_up, i64 %up, i64 %down
  %further = select i1 %rounds_up, i64 %down, i64 %up
  %nearer_fits = call i1 @qlpipe.reads_back(i64 %nearer, i32 %scale, double %value, i1 %is_single)
  %is_longest = icmp eq i32 %count, 17
  %takes_nearer = or i1 %nearer_fits, %is_longest
  br i1 %takes_nearer, label %found, label %other
other:
  ; Floats lie further apart above a power of two than below it, so the further number can fit alone.
  %further_fits = call i1 @qlpipe.reads_back(i64 %further, i32 %scale, double %value, i1 %is_single)
  br i1 %further_fits, label %found, label %lengthen
lengthen:
  %more = add i32 %count, 1
  %finer = udiv i64 %unit, 10
  %lower = sub i32 %scale, 1
  br label %try
found:
  %digits = phi i64 [ %nearer, %try ], [ %further, %other ]
  ; Rounding 9 up writes one digit more, a zero, which is cut off.
  %written = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 64, ptr @qlpipe.unsigned, i64 %digits)
  %end = getelementptr i8, ptr %text, i32 %count
  store i8 0, ptr %end
  %point = add i32 %scale, %written
  call void @qlpipe.print_digits(ptr %text, i32 %count, i32 %point)
  ret void
}

define internal i1 @qlpipe.reads_back(i64 %digits, i32 %scale, double %value, i1 %is_single) #0 {
entry:
  %text = alloca [64 x i8]
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 64, ptr @qlpipe.scaled, i64 %digits, i32 %scale)
  br i1 %is_single, label %as_single, label %as_double
as_single:
  %narrow = call float @strtof(ptr %text, ptr null)
  %widened = fpext float %narrow to double
  %single_fits = fcmp oeq double %widened, %value
  ret i1 %single_fits
as_double:
  %wide = call double @strtod(ptr %text, ptr null)
  %double_fits = fcmp oeq double %wide, %value
  ret i1 %double_fits
}

@qlpipe.zeros = private unnamed_addr constant [17 x i8] c"0000000000000000\00"
@qlpipe.scientific = private unnamed_addr constant [14 x i8] c"%.1s%.*s%se%d\00"
@qlpipe.dot = private unnamed_addr constant [2 x i8] c".\00"
@qlpipe.fraction = private unnamed_addr constant [9 x i8] c"0.%.*s%s\00"
@qlpipe.whole = private unnamed_addr constant [9 x i8] c"%s%.*s.0\00"
@qlpipe.mixed = private unnamed_addr constant [8 x i8] c"%.*s.%s\00"

; Prints `count` digits with the point after `point` of them. Below 1e-4 and from 1e16 on there is an exponent.
define internal void @qlpipe.print_digits(ptr %digits, i32 %count, i32 %point) #0 {
entry:
  %from_least = add i32 %point, 3
  %is_plain = icmp ult i32 %from_least, 20
  br i1 %is_plain, label %plain, label %scientific
scientific:
  %others = getelementptr i8, ptr %digits, i32 1
  %other_count = sub i32 %count, 1
  %exponent = sub i32 %point, 1
  call i32 (ptr, ...) @printf(ptr @qlpipe.scientific, ptr %digits, i32 %other_count, ptr @qlpipe.dot, ptr %others, i32 %exponent)
  ret void
plain:
  %is_fraction = icmp sle i32 %point, 0
  br i1 %is_fraction, label %fraction, label %large
fraction:
  %leading = sub i32 0, %point
  call i32 (ptr, ...) @printf(ptr @qlpipe.fraction, i32 %leading, ptr @qlpipe.zeros, ptr %digits)
  ret void
large:
  %trailing = sub i32 %point, %count
  %is_whole = icmp sge i32 %trailing, 0
  br i1 %is_whole, label %whole, label %mixed
whole:
  call i32 (ptr, ...) @printf(ptr @qlpipe.whole, ptr %digits, i32 %trailing, ptr @qlpipe.zeros)
  ret void
mixed:
  %after = getelementptr i8, ptr %digits, i32 %point
  call i32 (ptr, ...) @printf(ptr @qlpipe.mixed, i32 %point, ptr %digits, ptr %after)
  ret void
}
