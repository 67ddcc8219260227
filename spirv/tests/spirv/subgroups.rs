//! Subgroup operations. `check_function` gives lane 0 of each subgroup an input that is a multiple of 4.

use crate::rig::check_function;

fn check(body: &str, expected: impl Fn(i32) -> i32) {
    let extensions = ["vote", "ballot", "arithmetic", "shuffle", "shuffle_relative", "clustered", "quad"];
    let header: String =
        extensions.map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n")).concat();
    check_function(&format!("{header}int f(int x) {{ {body} }}"), expected);
}

/// The inputs of the lanes of a subgroup that are running.
fn running(x: i32) -> impl Iterator<Item = i32> + Clone {
    (x & !3..=x | 3).filter(|x| x % 3 != 0)
}

#[test]
fn reductions_and_scans_leave_out_inactive_lanes() {
    let body = "if (x / 3 * 3 == x) return subgroupAdd(1);
        return subgroupAdd(x) + 3 * subgroupExclusiveMul(x) + 5 * subgroupInclusiveMax(-x) + 7 * int(subgroupMin(float(x)))
            + 11 * subgroupClusteredXor(x, 2) + 13 * subgroupAnd(x);";
    check(body, |x| {
        let (all, earlier) = (running(x), running(x).filter(move |&other| other < x));
        if x % 3 == 0 {
            return 4 - all.count() as i32;
        }
        let (least, pair) =
            (all.clone().min().unwrap(), all.clone().filter(|other| other | 1 == x | 1).fold(0, |a, b| a ^ b));
        all.clone().sum::<i32>()
            + 3 * earlier.product::<i32>()
            + 2 * least
            + 11 * pair
            + 13 * all.fold(-1, |a, b| a & b)
    });
}

#[test]
fn votes_and_ballots() {
    let body = "if (x / 3 * 3 == x) return int(gl_SubgroupSize + 10 * gl_NumSubgroups + 1000 * gl_SubgroupID + 100000 * gl_SubgroupGtMask.x);
        uvec4 odd = subgroupBallot((x & 1) == 1);
        return int(odd.x) | int(subgroupElect()) << 4 | int(subgroupAll(x > 4)) << 5 | int(subgroupAny(x == 7)) << 6
            | int(subgroupAllEqual(x > 9)) << 7 | int(subgroupBallotExclusiveBitCount(odd)) << 8;";
    check(body, |x| {
        if x % 3 == 0 {
            return 124 + 1000 * ((x + 8) / 4) + 100_000 * [14, 12, 8, 0][(x & 3) as usize];
        }
        let odd = running(x).filter(|other| other & 1 == 1);
        let votes = [
            running(x).next() == Some(x),
            running(x).all(|other| other > 4),
            running(x).any(|other| other == 7),
            running(x).all(|other| (other > 9) == (x > 9)),
        ];
        let votes: i32 = (4..).zip(votes).map(|(bit, vote)| i32::from(vote) << bit).sum();
        odd.clone().map(|other| 1 << (other & 3)).sum::<i32>()
            | votes
            | (odd.filter(|&other| other < x).count() as i32) << 8
    });
}

#[test]
fn shuffles() {
    let body = "int all = subgroupShuffleXor(x, 2) + 3 * subgroupBroadcast(x, 1) + 5 * subgroupQuadSwapDiagonal(x);
        int up = subgroupShuffleUp(x, 1);
        if (gl_SubgroupInvocationID == 0) return all;
        return all + 7 * up + 11 * subgroupBroadcastFirst(x);";
    check(body, |x| {
        let all = (x ^ 2) + 3 * (x & !3 | 1) + 5 * (x ^ 3);
        if x & 3 == 0 { all } else { all + 7 * (x - 1) + 11 * (x & !3 | 1) }
    });
}
