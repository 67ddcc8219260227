extern "stdcall" fn beep(pitch: I32)

fn main() {
    beep(440)
}
