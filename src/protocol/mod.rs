//! From records to commands, and back.
//!
//! Where things lie on the wire is data: a [`Profile`]. One [`Decoder`] and one [`Encoder`] read it.

mod command;
mod decode;
mod diagnostics;
mod encode;
mod fields;
mod notes;
mod profile;
mod upload;

pub use command::{Camera, Command, Flush, NodeName, NodeType, Upload, UploadHeader, UploadShape};
pub use decode::{Decoded, Decoder};
pub use diagnostics::{Diagnostic, Diagnostics, First, Oddity};
pub use encode::Encoder;
pub use fields::{
    Back, Billboard, Field, Fields, LightFields, MaterialFields, TextureFields, Value, View,
};
pub use notes::{BAKED1_INIT, NOTE_ACTION, Note, profile_named_by};
pub use profile::{
    ActionLayout, DrawRule, IndexForm, MatrixForm, NodeLayout, Operation, Profile, Role, Rules,
    ScrollUnit, VertexLayout, Words,
};
