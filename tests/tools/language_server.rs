//! `qlpipe lsp`, spoken to over standard input and output.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::folder::Folder;

/// Each emoji is two UTF-16 units and four bytes, and `ö` and `ß` are one and two.
const MAIN: &str = "\
use noise.fractal\r
extern \"c\" { fn cbrtf(x: F32) -> F32 }\r
struct Lamp { place: Vec3, power: F32 }\r
fn lit(lamp: Lamp) -> F32 {\r
    /* 🌞🌞 */ let größe = cbrtf(lamp.power)\r
    /* 🌞 */ größe * fractal(lamp.place.xy, 3)\r
}\r
";

const NOISE: &str = "/// Layers of noise.\npub fn fractal(at: Vec2, höhe: I32) -> F32 { at.x }\n";

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    folder: Folder,
    version: i32,
    /// What the server has asked of the editor.
    requests: Vec<Request>,
}

/// The position of the start of `word`'s last occurrence, counted as an editor counts.
fn at(text: &str, word: &str) -> Value {
    let before = &text[..text.rfind(word).unwrap()];
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

impl Editor {
    fn start() -> Self {
        let signatures =
            json!({ "documentationFormat": ["markdown"], "parameterInformation": { "labelOffsetSupport": true } });
        let document = json!({
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "signatureHelp": { "signatureInformation": signatures },
            "publishDiagnostics": { "relatedInformation": true },
        });
        Self::declaring(json!({ "textDocument": document })).0
    }

    /// Starts a server in a folder whose name needs escapes, and opens `main.ql`. Also gives the server's capabilities.
    fn declaring(capabilities: Value) -> (Self, Value) {
        let folder = Folder::with(&[]);
        std::fs::create_dir(folder.path("my schön")).unwrap();
        for (name, text) in [("main.ql", MAIN), ("noise.ql", NOISE)] {
            std::fs::write(folder.path("my schön").join(name), text).unwrap();
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_qlpipe"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Self {
            output: BufReader::new(server.stdout.take().unwrap()),
            server,
            folder,
            version: 0,
            requests: Vec::new(),
        };
        let offered = editor.request("initialize", json!({ "capabilities": capabilities })).unwrap();
        for feature in ["hover", "definition", "references", "completion", "signatureHelp", "documentFormatting"] {
            assert!(!offered["capabilities"][format!("{feature}Provider")].is_null(), "{feature}");
        }
        editor.notify("initialized", json!({}));
        editor.open("main.ql", MAIN);
        assert_eq!(editor.diagnostics("main.ql"), json!([]));
        (editor, offered["capabilities"].clone())
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.path("my%20sch%C3%B6n").display())
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        let message = Message::from(Notification::new(method.to_owned(), parameters));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = Message::read(&mut self.output).unwrap().expect("the server is running");
        if let Message::Request(request) = &message {
            self.requests.push(request.clone());
        }
        message
    }

    fn request(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        let message = Message::from(Request::new(1.into(), method.to_owned(), parameters));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    fn ask(&mut self, feature: &str, name: &str, position: Value) -> Value {
        let mut parameters = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        match feature {
            "references" => parameters["context"] = json!({ "includeDeclaration": true }),
            "formatting" => parameters["options"] = json!({ "tabSize": 4, "insertSpaces": true }),
            _ => {}
        }
        self.request(&format!("textDocument/{feature}"), parameters).unwrap()
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "qlang", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    fn change(&mut self, name: &str, text: &str) {
        self.version += 1;
        let document = json!({ "uri": self.uri(name), "version": self.version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The next diagnostics that are published for a file.
    fn diagnostics(&mut self, name: &str) -> Value {
        loop {
            if let Message::Notification(Notification { method, params }) = self.receive()
                && method == "textDocument/publishDiagnostics"
                && params["uri"] == self.uri(name)
            {
                return params["diagnostics"].clone();
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.stdin.take();
        self.server.wait().unwrap();
    }
}

#[test]
fn diagnostics_follow_the_typing() {
    let mut editor = Editor::start();
    editor.change("main.ql", &MAIN.replace("lamp.power", "lamp.powr"));
    let found = editor.diagnostics("main.ql");
    assert_eq!(
        (&found[0]["range"], &found[0]["code"], &found[1]),
        (&range(4, 38, 42), &json!("unknown-member"), &Value::Null)
    );
    assert!(found[0]["message"].as_str().unwrap().contains("did you mean `power`?"));

    editor.change("main.ql", "\u{feff}fn f() -> Vec4 { f() }\n@fragment fn shade() -> Vec4 { f() }");
    let found = editor.diagnostics("main.ql");
    assert_eq!((&found[0]["range"], &found[0]["code"]), (&range(0, 18, 21), &json!("recursion")));
    editor.change("main.ql", MAIN);
    assert_eq!(editor.diagnostics("main.ql"), json!([]));
}

#[test]
fn a_buffer_beyond_a_limit_is_a_diagnostic() {
    let mut editor = Editor::start();
    let deep = format!("fn f() {}{}", "{".repeat(5000), "}".repeat(5000));
    for text in [&deep, &" ".repeat(5 << 20), "fn f[T](a: T) { f((a, a)) }\nfn main() { f(1) }"] {
        editor.change("main.ql", text);
        assert_eq!(editor.diagnostics("main.ql")[0]["code"], "limit");
    }
    editor.change("main.ql", MAIN);
    assert_eq!(editor.diagnostics("main.ql"), json!([]));
}

#[test]
fn an_importer_sees_an_unsaved_buffer_until_it_is_closed() {
    let mut editor = Editor::start();
    editor.open("noise.ql", &NOISE.replace("at.x", "true"));
    let found = editor.diagnostics("main.ql");
    assert_eq!(found[0]["range"], range(0, 4, 9));
    assert_eq!(found[0]["relatedInformation"][0]["location"]["uri"], editor.uri("noise.ql"));
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("noise.ql") } }));
    assert_eq!(editor.diagnostics("main.ql"), json!([]));
}

#[test]
fn a_shader_may_use_the_modules_of_the_built_in_ones() {
    let mut editor = Editor::start();
    let text = "use brdf.max3\n@fragment fn shade() -> Vec4 { vec4(max3(vec3(1.0))) }";
    editor.open("mine.ql", text);
    assert_eq!(editor.diagnostics("mine.ql"), json!([]));
    // The module is in no file that the editor could open.
    assert_eq!(editor.ask("definition", "mine.ql", json!({"line": 1, "character": 37})), Value::Null);
}

#[test]
fn hover_shows_types_and_comments() {
    let mut editor = Editor::start();
    let local = editor.ask("hover", "main.ql", at(MAIN, "größe"));
    assert_eq!(
        (&local["contents"]["value"], &local["range"]),
        (&json!("```qlang\ngröße: F32\n```"), &range(5, 13, 18))
    );
    let function = editor.ask("hover", "main.ql", at(MAIN, "fractal"));
    assert_eq!(
        function["contents"]["value"],
        "```qlang\nfn fractal(at: Vec2, höhe: I32) -> F32\n```\n\nLayers of noise."
    );
    assert_eq!(editor.ask("hover", "main.ql", json!({ "line": 999, "character": 999 })), Value::Null);
}

#[test]
fn definitions_and_references_cross_files() {
    let mut editor = Editor::start();
    let (main, noise) = (editor.uri("main.ql"), editor.uri("noise.ql"));
    let place = |uri: &str, line, start, end| json!({ "uri": uri, "range": range(line, start, end) });
    assert_eq!(editor.ask("definition", "main.ql", at(MAIN, "größe")), place(&main, 4, 19, 24));
    assert_eq!(editor.ask("definition", "main.ql", at(MAIN, "cbrtf")), place(&main, 1, 16, 21));
    assert_eq!(editor.ask("definition", "main.ql", at(MAIN, "fractal")), place(&noise, 1, 7, 14));

    // The importer is now only on disk.
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": main } }));
    editor.open("noise.ql", NOISE);
    let expected = json!([place(&main, 0, 10, 17), place(&main, 5, 21, 28), place(&noise, 1, 7, 14)]);
    assert_eq!(editor.ask("references", "noise.ql", at(NOISE, "fractal")), expected);
}

#[test]
fn completion_offers_fields_swizzles_and_names() {
    let mut editor = Editor::start();
    let mut offered = |typed: &str| {
        let text = MAIN.replace("größe * fractal(lamp.place.xy, 3)", typed);
        editor.change("main.ql", &text);
        let list = editor.ask("completion", "main.ql", at(&text, "\r\n}"));
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["label"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(offered("größe * lamp."), ["place", "power"]);
    assert_eq!(offered("max(lamp.place.")[..5], ["x", "y", "z", "xy", "xyz"]);
    assert_eq!(offered("1 + ")[..2], ["größe", "lamp"]);
}

#[test]
fn signature_help_marks_the_parameter() {
    let help = Editor::start().ask("signatureHelp", "main.ql", at(MAIN, "3)"));
    let signature = &help["signatures"][0];
    assert_eq!(signature["label"], "fractal(at: Vec2, höhe: I32) -> F32");
    assert_eq!((&help["activeParameter"], &signature["parameters"][1]["label"]), (&json!(1), &json!([18, 27])));
    assert_eq!(signature["documentation"]["value"], "Layers of noise.");
}

#[test]
fn formatting_replaces_the_text_unless_it_is_broken() {
    let mut editor = Editor::start();
    assert_eq!(editor.ask("formatting", "main.ql", Value::Null), json!([]));
    editor.change("main.ql", "fn f( ){}//🌞");
    let edit = json!([{ "range": range(0, 0, 13), "newText": "fn f() {} //🌞\n" }]);
    assert_eq!(editor.ask("formatting", "main.ql", Value::Null), edit);
    editor.change("main.ql", "fn f( {");
    assert_eq!(editor.ask("formatting", "main.ql", Value::Null), Value::Null);
}

#[test]
fn bad_messages_are_refused_and_a_shutdown_ends_with_success() {
    let mut editor = Editor::start();
    assert_eq!(editor.request("textDocument/unknown", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    editor.notify("textDocument/didChange", json!({}));
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::start();
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn an_editor_that_declares_nothing_gets_only_the_protocols_first_forms() {
    let mut editor = Editor::declaring(json!({})).0;
    let hover = json!({ "kind": "plaintext", "value": "fn fractal(at: Vec2, höhe: I32) -> F32\n\nLayers of noise." });
    assert_eq!(editor.ask("hover", "main.ql", at(MAIN, "fractal"))["contents"], hover);
    let signature = &editor.ask("signatureHelp", "main.ql", at(MAIN, "3)"))["signatures"][0];
    assert_eq!([&signature["parameters"][1]["label"], &signature["documentation"]], ["höhe: I32", "Layers of noise."]);
    let list = editor.ask("completion", "main.ql", at(MAIN, "fractal"));
    let items = list["items"].as_array().unwrap();
    assert!(items.iter().all(|item| item["kind"].as_u64().unwrap() <= 18 && item["insertTextFormat"].is_null()));
    assert_eq!(items.iter().find(|item| item["label"] == "fractal").unwrap()["documentation"], "Layers of noise.");

    editor.open("noise.ql", &NOISE.replace("at.x", "true"));
    let found = &editor.diagnostics("main.ql")[0];
    assert!(found["relatedInformation"].is_null() && found["message"].as_str().unwrap().contains("noise.ql:2:"));
}

#[test]
fn columns_count_in_the_first_encoding_that_both_sides_know() {
    // `größe` follows eleven ASCII characters and an emoji.
    for (offered, chosen, start, end) in [
        (json!(["utf-7", "utf-8", "utf-16"]), "utf-8", 15, 22),
        (json!(["utf-32"]), "utf-32", 12, 17),
        (Value::Null, "utf-16", 13, 18),
    ] {
        let (mut editor, server) = Editor::declaring(json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(server["positionEncoding"], chosen);
        let hover = editor.ask("hover", "main.ql", json!({ "line": 5, "character": end - 1 }));
        assert_eq!(hover["range"], range(5, start, end));
    }
}

#[test]
fn an_editor_that_can_watch_files_is_asked_to() {
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut editor = Editor::declaring(capabilities).0;
    let [request] = &editor.requests[..] else { panic!("{:?}", editor.requests) };
    assert_eq!(request.params["registrations"][0]["registerOptions"]["watchers"][0]["globPattern"], "**/*.ql");
    std::fs::write(editor.folder.path("my schön").join("noise.ql"), "").unwrap();
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": [{ "uri": editor.uri("noise.ql"), "type": 2 }] }),
    );
    assert_eq!(editor.diagnostics("main.ql")[0]["range"], range(0, 10, 17));
    assert!(Editor::declaring(json!({})).0.requests.is_empty());
}
