// The parts of Qlang that need a heap say so.
async fn worker() -> Int { await other() } //~ error[unsupported] `async` is not supported
fn text(name: String) {} //~ error[unsupported] `String` values are not supported
fn table(ages: Map[Int, Int]) {} //~ error[unsupported] maps are not supported
extern "c" fn strlen(text: *const U8) -> USize //~ error[unsupported] pointers are not supported

fn body() {
    let a = await worker() //~ error[unsupported] `await` is not supported
    let b = spawn worker() //~ error[unsupported] `spawn` is not supported
    for await c in [1] {} //~ error[unsupported] `for await` is not supported
    let d = "text" //~ error[unsupported] `String` values are not supported
    let e = { "one": 1 } //~ error[unsupported] maps are not supported
    let f = worker()? //~ error[unsupported] the `?` operator is not supported
    let g = &a //~ error[unsupported] pointers are not supported
}
