//! Finds the image of a texture, and decodes a document's images together.

use std::collections::{HashMap, HashSet};

use gltf_json::{Image, Index, Root, Texture};
use serde::Deserialize;

use super::accessor::Buffers;
use super::document::Item;
use super::storage::inline_data;
use crate::error::{Error, Result};
use crate::model::ImageId;
use crate::model::source::{ImageRequest, Source};

/// The extensions that give a texture another image than its fallback, in order of preference.
const SOURCES: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

#[derive(Deserialize)]
struct OtherSource {
    source: Option<Index<Image>>,
}

/// The images that materials have asked for.
#[derive(Default)]
pub(super) struct Images {
    /// Those that are yet to be decoded, in the order of first use, with repeats.
    wanted: Vec<usize>,
    /// An error is taken out when it is reported.
    decoded: HashMap<usize, Result<ImageId, Option<Error>>>,
}

impl Images {
    /// The image of the texture `item`. It is `None` until [`decode`](Self::decode) has been called, and for an image
    /// whose error has been given before.
    pub(super) fn get(&mut self, root: &Root, item: Item, texture: &Texture) -> Result<Option<ImageId>> {
        let extensions = texture.extensions.as_ref().map(|all| &all.others);
        let other = SOURCES.iter().find_map(|name| item.extension::<OtherSource>(extensions, name).transpose());
        let index = other.transpose()?.and_then(|other| other.source).unwrap_or(texture.source);
        root.get(index).ok_or_else(|| item.error("it has no image in a supported format"))?;
        match self.decoded.get_mut(&index.value()) {
            Some(Ok(image)) => Ok(Some(*image)),
            Some(Err(error)) => error.take().map_or(Ok(None), Err),
            None => {
                self.wanted.push(index.value());
                Ok(None)
            }
        }
    }

    /// Decodes the images that have been asked for, and returns whether there were any.
    pub(super) fn decode(&mut self, buffers: &Buffers<'_>, source: &mut Source<'_>) -> bool {
        let (mut seen, mut found, mut requests) = (HashSet::new(), Vec::new(), Vec::new());
        for index in self.wanted.drain(..).filter(|&index| seen.insert(index)) {
            match request(buffers, index, source) {
                Ok(request) => {
                    found.push(index);
                    requests.push(request);
                }
                Err(error) => _ = self.decoded.insert(index, Err(Some(error))),
            }
        }
        for (index, image) in found.into_iter().zip(source.decode_images(requests)) {
            self.decoded.insert(index, image.map_err(|cause| Some(Item("images", index).error(cause))));
        }
        !seen.is_empty()
    }
}

fn request<'b>(buffers: &'b Buffers<'_>, index: usize, source: &mut Source<'_>) -> Result<ImageRequest<'b>> {
    let (item, image, label) = (Item("images", index), &buffers.root.images[index], format!("image {index}"));
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => Ok(ImageRequest::Embedded(buffers.view(item, view)?.0.into(), label)),
        (_, Some(uri)) if let Some(data) = inline_data(uri) => {
            Ok(ImageRequest::Embedded(data.map_err(|cause| item.error(cause))?.into(), label))
        }
        (_, Some(uri)) => match source.find(uri.as_bytes()) {
            Ok(path) => Ok(ImageRequest::File(path, uri.as_bytes())),
            Err(why) => {
                if why.is_blocked {
                    source.refuse(|| item.error(&why.cause));
                }
                Err(item.error(why.cause))
            }
        },
        (None, None) => Err(item.error("it has neither a URI nor a buffer view")),
    }
}
