//! Structured control flow, as written and after spirv-opt has inlined it and made phis of its variables.

use qlpipe_spirv::Bindings;

use crate::rig::{assemble, check_function, run, translated};

#[test]
fn loops_with_many_exits() {
    let source = "int f(int x) {
        int sum = 0;
        for (int i = 0; i < 9; i++) {
            if (i == x) continue;
            int j = 0;
            do {
                if (i * j == x) return 1000 + sum;
                if (++j == 2) continue;
                if (j + i > 11) break;
                sum += j;
            } while (j < i);
            if (sum > 3 * x + 20) break;
        }
        return sum;
    }";
    check_function(source, |x| {
        let mut sum = 0;
        for i in (0..9).filter(|&i| i != x) {
            for j in 0..i.max(1) {
                if i * j == x {
                    return 1000 + sum;
                }
                match j + 1 {
                    2 => {}
                    next if next + i > 11 => break,
                    next => sum += next,
                }
            }
            if sum > 3 * x + 20 {
                break;
            }
        }
        sum
    });
}

#[test]
fn switches_fall_through_and_leave_loops() {
    let source = "int f(int x) {
        int log = 0;
        for (int i = 0; i < 3; i++) {
            switch ((x + i) & 7) {
            case 0: log = log * 10 + 1;
            case 1: case 5: log = log * 10 + 2; if (x > 20) break;
            default: log = log * 10 + 3;
            case 2: if (x < 0) return -log; break;
            case 3: continue;
            case 4: break;
            }
            log++;
        }
        return log;
    }";
    check_function(source, |x| {
        let mut log = 0_i32;
        for case in (0..3).map(|i| (x + i) & 7).filter(|&case| case != 3) {
            let digits: &[i32] = match (case, x > 20) {
                (0, true) => &[1, 2],
                (0, false) => &[1, 2, 3],
                (1 | 5, true) => &[2],
                (1 | 5, false) => &[2, 3],
                (6 | 7, _) => &[3],
                _ => &[],
            };
            log = digits.iter().fold(log, |log, digit| log * 10 + digit);
            if x < 0 && case != 4 {
                return -log;
            }
            log += 1;
        }
        log
    });
}

#[test]
fn phis_that_swap_and_values_that_leave_loops() {
    let source = "int f(int x) {
        int a = 1, b = 100, last;
        while (true) { int t = a; a = b; b = t + 1; last = a * 2; if (--x <= 0) break; }
        return a + 1000 * b + last;
    }";
    check_function(source, |x| {
        let (a, b) = (0..x.max(1)).fold((1, 100), |(a, b), _| (b, a + 1));
        3 * a + 1000 * b
    });
}

#[test]
fn calls_short_circuit_and_start_afresh() {
    let source = "int calls;
        bool big(inout int x, out int twice) { int unset; unset += 2; calls += unset; twice = 2 * x; return x++ > 10; }
        int f(int x) {
            int twice = 7;
            if (x > 0 && big(x, twice) || x == -3 && !big(x, twice)) return calls + twice;
            big(x, twice);
            return 100 * calls + x;
        }";
    // spirv-opt is free to give an unset variable any value, so only glslang's form is held to zero.
    let expected = |x| match x {
        11.. | -3 => 2 + 2 * x,
        1.. => 400 + x + 2,
        _ => 200 + x + 1,
    };
    check_function(&source.replace("int unset;", "int unset = 0;").replace("int calls;", "int calls = 0;"), expected);
    let kernel = crate::rig::kernel(1, &format!("{source} void main() {{ data[0] = f(data[0]); }}"));
    assert_eq!(run(&translated(&[&crate::rig::glsl("comp", &kernel)], Bindings::BySlot), &[&[5]], &[]), [407]);
}

/// A kernel whose `body` turns `%x` into `%result`.
pub fn kernel_text(body: &str) -> String {
    format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %group Binding 0
        %group = OpDecorationGroup
        OpGroupDecorate %group %buffer
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %block = OpTypeStruct %int
        %to_block = OpTypePointer StorageBuffer %block
        %to_int = OpTypePointer StorageBuffer %int
        %buffer = OpVariable %to_block StorageBuffer
        %signature = OpTypeFunction %void
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %five = OpConstant %int 5
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %cell = OpAccessChain %to_int %buffer %zero
        %x = OpLoad %int %cell
        {body}
        OpStore %cell %result
        OpReturn
        OpFunctionEnd"
    )
}

pub fn check_text(body: &str, cases: &[(i32, i32)]) {
    let translation = translated(&[&assemble(&kernel_text(body))], Bindings::BySlot);
    for &(x, expected) in cases {
        assert_eq!(run(&translation, &[&[x.cast_unsigned()]], &[]), [expected.cast_unsigned()], "for {x}");
    }
}

#[test]
fn a_loop_of_one_block() {
    let body = "OpBranch %loop
        %loop = OpLabel
        %n = OpPhi %int %x %entry %result %loop
        %result = OpIAdd %int %n %n
        %more = OpSLessThan %bool %result %five
        OpLoopMerge %done %loop None
        OpBranchConditional %more %loop %done
        %done = OpLabel";
    check_text(body, &[(1, 8), (3, 6), (9, 18)]);
}

#[test]
fn an_early_exit_from_a_nested_selection() {
    let body = "%positive = OpSGreaterThan %bool %x %zero
        OpSelectionMerge %done None
        OpBranchConditional %positive %outer %done
        %outer = OpLabel
        %small = OpSLessThan %bool %x %five
        OpSelectionMerge %rest None
        OpBranchConditional %small %inner %rest
        %inner = OpLabel
        %is_one = OpIEqual %bool %x %one
        OpBranchConditional %is_one %done %rest
        %dead = OpLabel
        OpBranch %done
        %rest = OpLabel
        %negated = OpSNegate %int %x
        OpBranch %done
        %done = OpLabel
        %result = OpPhi %int %zero %entry %five %inner %negated %rest %one %dead";
    check_text(body, &[(-2, 0), (1, 5), (2, -2), (7, -7)]);
}
