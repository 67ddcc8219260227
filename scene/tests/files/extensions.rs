//! Material variants, hidden nodes, and what is said of extensions that are not read.

use qlpipe_scene::Error;
use qlpipe_scene::model::{Model, Options, Support};
use serde_json::{Value, json};

use crate::folder::Folder;

/// Two primitives, of which the first has variants.
fn document() -> Value {
    let mappings = json!([{"material": 1, "variants": [0]}, {"material": 2, "variants": [2, 1]}]);
    let plain = json!({"attributes": {"POSITION": 0}, "mode": 0, "material": 0});
    let mut varied = plain.clone();
    varied["extensions"] = json!({"KHR_materials_variants": {"mappings": mappings}});
    json!({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "meshes": [{"primitives": [varied, plain]}],
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": 1}],
        "materials": [{"name": "own"}, {"name": "oak"}, {"name": "steel"}],
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "Wood"}, {"name": "Metal"}]}},
    })
}

fn load(json: &Value, options: Options) -> Result<Model, Error> {
    Model::load(&Folder::new().put("a.gltf", json.to_string()), &options)
}

#[test]
fn a_variant_changes_only_the_primitives_that_map_it() {
    let with = |variant: Option<&str>| Options { variant: variant.map(Into::into), ..Options::default() };
    for (variant, wanted) in [(None, ["own", "own"]), (Some("Wood"), ["oak", "own"]), (Some("Metal"), ["steel", "own"])]
    {
        let model = load(&document(), with(variant)).unwrap();
        assert_eq!(model.meshes.iter().map(|mesh| &model[mesh.material].name).collect::<Vec<_>>(), wanted);
    }
    let cause = load(&document(), with(Some("Glass"))).unwrap_err().cause;
    assert_eq!(cause, "it has no material variant `Glass`, only `Wood`, `Metal`");
    let error = Model::load(&Folder::new().put("a.obj", "v 0 0 0\np 1\n"), &with(Some("Wood"))).unwrap_err();
    assert_eq!(error.cause, "it has no material variant `Wood`, nor any other");
}

#[test]
fn a_hidden_node_hides_all_below_it() {
    let mut json = document();
    let visible = |is_visible: bool| json!({"KHR_node_visibility": {"visible": is_visible}});
    json["nodes"] = json!([
        {"mesh": 0, "children": [1], "extensions": visible(false)},
        {"mesh": 0, "extensions": visible(true)},
        {"mesh": 0, "name": "shown", "extensions": visible(true)},
    ]);
    let model = load(&json, Options::default()).unwrap();
    assert_eq!((model.objects.len(), &*model.objects[0].name), (1, "shown"));
}

#[test]
fn a_hidden_node_keeps_its_camera_and_loses_its_light() {
    let mut json = document();
    let hidden = json!({"KHR_node_visibility": {"visible": false}, "KHR_lights_punctual": {"light": 0}});
    json["extensions"]["KHR_lights_punctual"] = json!({"lights": [{"type": "point"}]});
    json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    json["nodes"] =
        json!([{"mesh": 0}, {"camera": 0, "extensions": hidden}, {"camera": 0, "mesh": 0, "extensions": hidden}]);
    let model = load(&json, Options::default()).unwrap();
    assert_eq!((model.objects.len(), model.cameras.len(), model.lights.len()), (1, 2, 0));
}

#[test]
fn only_an_extension_that_is_used_and_may_change_the_look_is_warned_of() {
    let mut json = document();
    json["extensionsUsed"] = json!(["ACME_declared_only"]);
    json["materials"][0]["extensions"] = json!({"ACME_fur": {}, "KHR_xmp_json_ld": {}, "KHR_materials_unlit": {}});
    json["materials"][0]["extras"] = json!({"extensions": {"ACME_in_extras": {}}});
    let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {}}});
    json["animations"] = json!([{"channels": [{"sampler": 0, "target": target}], "samplers": []}]);
    let warned = |time| {
        let warnings = load(&json, Options { time, ..Options::default() }).unwrap().warnings;
        warnings.iter().map(|warning| warning.cause.split(' ').nth(2).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(warned(None), ["ACME_fur"]);
    assert_eq!(warned(Some(0.0)), ["ACME_fur", "KHR_animation_pointer"]);

    let extensions = load(&json, Options::default()).unwrap().catalog.extensions;
    let support = |name: &str| extensions.iter().find(|it| it.name == name).map(|it| it.support);
    let found = ["ACME_declared_only", "ACME_in_extras", "KHR_xmp_json_ld", "KHR_materials_unlit"].map(support);
    assert_eq!(found, [Some(Support::Unsupported), None, Some(Support::Ignored), Some(Support::Read)]);
}
