//! LLVM 22 IR, held as columns of typed `u32` ids.
//!
//! A [`Module`] is a set of flat tables, each either borrowed from a mapped archive or owned. Function bodies rest
//! in it *frozen*. [`Body::thaw`] copies one into a bump arena to be read or edited, and [`Body::freeze`] puts it
//! back. A [`Func`] pairs a body with its module, and is what passes work on.

#[macro_use]
mod ids;

mod attrs;
mod body;
mod call;
mod constants;
mod dom;
mod effects;
mod fork;
mod func;
mod gep;
mod globals;
mod image;
mod inst;
mod int;
mod intrinsics;
mod layout;
mod memo;
pub mod metadata;
mod module;
mod references;
pub mod spelling;
mod store;
mod transfer;
mod types;
pub mod upgrade;
mod value;
mod verify;
mod workers;

pub use attrs::{Attr, AttrForm, AttrKind, AttrList, AttrSet, Attributes};
pub use body::{Body, BodyBuilder, Columns, DebugRecord, Frozen, Notes, RecordId, RecordKind, Shape, Use};
pub use call::{Bundle, Call, Captures, Signature, SignatureId};
pub use constants::{Const, ConstExpr, InlineAsm, little_endian};
pub use dom::DomTree;
pub use effects::MemoryEffects;
pub use fork::Link;
pub use func::Func;
pub use gep::GepStep;
pub use globals::{Comdat, ComdatId, ComdatKind, DllStorage, Global, GlobalId, GlobalKind};
pub use globals::{Linkage, Sanitizers, ThreadLocal, UnnamedAddr, Visibility};
pub use image::{Image, ImageError};
pub use inst::{Align, Atomic, Flags, Head, Opcode, Ordering, Predicate, RmwOp, TailKind};
pub use int::Int;
pub use intrinsics::Intrinsic;
pub use layout::{DataLayout, LayoutError};
pub use memo::Memo;
pub use metadata::{Attachment, AttachmentKind, Attachments, Md, MdId, MdKind, Metadata};
pub use module::{Module, NamedMetadata, StrId, Strings, Unexposed};
pub use references::ConstantWalk;
pub use spelling::printable;
pub use store::{Pool, Store, spread};
pub use transfer::Transfer;
pub use types::{Type, TypeId, TypeKind, Types};
pub use value::{Block, Inst, Value, ValueKind};
pub use verify::{VerifyError, verify, verify_body, verify_on};
pub use workers::{Serial, Task, Workers};

pub use bumpalo::Bump;
