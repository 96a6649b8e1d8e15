//! From records to commands, and back.
//!
//! Where things lie on the wire is data: a [`Profile`]. One [`Decoder`] and one [`Encoder`] read it.

mod category;
mod channels;
mod command;
mod decode;
mod diagnostic_kind;
mod diagnostics;
pub(crate) mod drawing;
mod encode;
mod fields;
mod kept;
mod named_profile;
mod notes;
mod profile;
mod terms;
mod upload;
mod word_bits;
mod word_map;

pub use category::DiagnosticCategory;
pub use channels::Channels;
pub use command::{Borrowed, Camera, Command, Flush, Refresh};
pub use decode::{Decoded, Decoder};
pub use diagnostic_kind::{DiagnosticKind, First};
pub use diagnostics::{Diagnostic, Diagnostics};
pub use drawing::DrawingKind;
pub use encode::Encoder;
pub use fields::{
    Back, Billboard, Field, Fields, LightFields, MaterialFields, TextureFields, Value, View,
};
pub use named_profile::profile_named_by;
pub use notes::{BAKED1_INIT, BAKED2_INIT, GENERATED_INIT, NOTE_ACTION, Note};
pub use profile::{ActionLayout, DrawRule, NodeLayout, Operation, Profile, Rules, ScrollUnit};
pub use terms::{IndexForm, NodeName, NodeType, Role, Subject, as_float};
pub use upload::{Content, Encoding, Upload, UploadHeader, UploadShape};
use word_bits::WordBits;
pub use word_map::{LayoutId, Layouts, Meaning, WordMap};
