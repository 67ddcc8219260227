fn rest(by: IVec2) -> IVec2 {
    7 % by // fails: division by zero
}

fn main() { rest(ivec2(1, 0)) }
