//! A hash of what a function is, equal across modules: it sees no local name, no number in a table, no attachment and
//! no debug record. One [`Fingerprints`] serves one module, which may grow meanwhile.

use irmill_ir::{
    AttrForm, AttrKind, AttrList, AttrSet, Body, Bump, Const, GlobalId, Head, Module, Opcode, StrId, Type,
};
use irmill_ir::{TypeId, Value, ValueKind};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::symbols;

/// How many private constants deep their content is looked at. The limit also ends cycles.
const CONTENT_DEPTH: usize = 3;

/// A word of the table stands for an id, and is zero until it is known.
#[derive(Default)]
struct Memo(Vec<u64>);

impl Memo {
    #[inline]
    fn get(&self, index: usize) -> Option<u64> {
        self.0.get(index).copied().filter(|&hash| hash != 0)
    }

    fn put(&mut self, index: usize, hash: u64) -> u64 {
        if index >= self.0.len() {
            self.0.resize((index + 1).next_power_of_two(), 0);
        }
        self.0[index] = hash;
        hash
    }
}

#[derive(Default)]
pub struct Fingerprints {
    /// The globals that go by another name than their own.
    names: FxHashMap<GlobalId, Vec<u8>>,
    ignores_attributes: bool,
    types: Memo,
    sets: Memo,
    signatures: Memo,
    /// By how many more private constants may be entered.
    constants: [Memo; CONTENT_DEPTH + 1],
    globals: [Memo; CONTENT_DEPTH + 1],
    /// The position of each row and block of the body in hand.
    rows: Vec<u32>,
    blocks: Vec<u32>,
}

#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

fn all(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(1, mix)
}

fn string(module: &Module, id: StrId) -> u64 {
    xxh3_64(module.strings.get(id))
}

impl Fingerprints {
    pub fn with_names(names: FxHashMap<GlobalId, Vec<u8>>) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn without_attributes(names: FxHashMap<GlobalId, Vec<u8>>) -> Self {
        Self { names, ignores_attributes: true, ..Self::default() }
    }

    pub fn name<'a>(&'a self, module: &'a Module, id: GlobalId) -> &'a [u8] {
        self.names.get(&id).map_or_else(|| symbols::name(module, id), Vec::as_slice)
    }

    /// What a reference to a global hashes as.
    pub fn reference(&mut self, module: &Module, id: GlobalId) -> u64 {
        self.global(module, id, CONTENT_DEPTH)
    }

    /// Of a function's type, linkage and attributes.
    pub fn header(&mut self, module: &Module, id: GlobalId) -> u64 {
        let global = module.global(id);
        let personality = global.personality.get().map_or(0, |value| self.constant(module, value, 0));
        let (ty, attrs) = (self.ty(module, global.value_type), self.attrs(module, global.attrs));
        all([ty, attrs, personality, global.linkage as u64, global.calling_convention.into()])
    }

    pub fn code(&mut self, module: &Module, body: &Body) -> u64 {
        self.rows.resize(body.rows(), 0);
        self.blocks.resize(body.block_rows(), 0);
        let mut position = 0;
        for block in body.blocks() {
            self.blocks[block.index()] = position;
            for inst in body.insts(block) {
                self.rows[inst.index()] = position;
                position += 1;
            }
        }
        let mut hash = 1;
        for block in body.blocks() {
            for inst in body.insts(block) {
                let mut own = self.head(module, body.head(inst));
                for &operand in body.operands(inst) {
                    let word = match operand.kind() {
                        ValueKind::Inst(def) => 1 << 32 | u64::from(self.rows[def.index()]),
                        ValueKind::Block(block) => 2 << 32 | u64::from(self.blocks[block.index()]),
                        ValueKind::Arg(_) | ValueKind::None => operand.0.into(),
                        ValueKind::Meta(id) => module.metadata.get(id).as_string().map_or(0, xxh3_64),
                        ValueKind::Global(_) | ValueKind::Const => self.constant(module, operand, CONTENT_DEPTH),
                    };
                    own = mix(own, word);
                }
                hash = mix(hash, own);
            }
        }
        hash
    }

    /// Of all that a global's own definition says and that can bear on what it does, metadata included.
    pub fn definition(&mut self, module: &Module, id: GlobalId, arena: &Bump) -> u64 {
        let global = module.global(id);
        let init = global.init.get().map_or(0, |init| self.constant(module, init, CONTENT_DEPTH));
        let own = all([
            self.header(module, id),
            init,
            global.is_constant.into(),
            global.align().map_or(0, |align| align.bytes()),
        ]);
        if !module.has_body(id) {
            return own;
        }
        let (body, metadata) = (Body::thaw(module, id, arena), &module.metadata);
        let mut hash = mix(own, self.code(module, &body));
        for inst in body.all_insts() {
            for attachment in metadata.attachments(body.notes(inst).attachments) {
                let numbers = metadata
                    .get(attachment.node)
                    .refs
                    .iter()
                    .filter_map(|&member| module.scalar_bits(metadata.get(member).as_value()?));
                hash = all([hash, xxh3_64(metadata.attachment_name(attachment.kind))]
                    .into_iter()
                    .chain(numbers.map(|bits| bits as u64)));
            }
            hash = mix(hash, 1);
        }
        hash
    }

    #[inline]
    fn head(&mut self, module: &Module, head: Head) -> u64 {
        let [first, _, extra] = head.to_words();
        let extra = match head.op {
            Opcode::Gep | Opcode::Alloca => self.ty(module, head.element()),
            op if op.is_call() => self.signatures.get(extra as usize).unwrap_or_else(|| self.signature(module, head)),
            _ => extra.into(),
        };
        mix(self.ty(module, head.ty) ^ u64::from(first), extra)
    }

    fn signature(&mut self, module: &Module, head: Head) -> u64 {
        let signature = module.signature(head.signature());
        let bundles = all(signature.bundles.iter().map(|bundle| string(module, bundle.tag) ^ u64::from(bundle.len)));
        let (ty, attrs) = (self.ty(module, signature.function_type), self.attrs(module, signature.attrs));
        self.signatures.put(head.signature().index(), all([ty, attrs, bundles, signature.calling_convention.into()]))
    }

    #[inline]
    fn ty(&mut self, module: &Module, ty: TypeId) -> u64 {
        self.types.get(ty.index()).unwrap_or_else(|| self.new_type(module, ty))
    }

    fn new_type(&mut self, module: &Module, ty: TypeId) -> u64 {
        let own = match module.types.get(ty) {
            Type::Simple(_) => 0,
            Type::Int(number) | Type::Ptr { space: number } => number.into(),
            Type::Vector { lanes, scalable, .. } => u64::from(lanes) << 1 | u64::from(scalable),
            Type::Array { len, .. } => len,
            Type::Struct { packed: flag, .. } | Type::Function { variadic: flag, .. } => flag.into(),
            Type::Target { name, ints, .. } => string(module, name) ^ all(ints.iter().map(|&int| int.into())),
        };
        let parts = all(module.types.parts(ty).iter().map(|&part| self.ty(module, part)));
        self.types.put(ty.index(), all([module.types.kind(ty) as u64, own, parts]))
    }

    fn attrs(&mut self, module: &Module, list: AttrList) -> u64 {
        let sets = if self.ignores_attributes { &[] } else { module.attrs.list(list) };
        all(sets.iter().map(|&set| self.set(module, set)))
    }

    fn set(&mut self, module: &Module, set: AttrSet) -> u64 {
        if let Some(known) = self.sets.get(set.index()) {
            return known;
        }
        // A sum, since the order of quoted attributes follows their ids.
        let mut sum = 1u64;
        for attr in module.attrs.set(set) {
            let kind: AttrKind = attr.kind();
            let payload = match kind.form() {
                AttrForm::Flag | AttrForm::Int => attr.int(),
                AttrForm::Type => self.ty(module, attr.ty()),
                AttrForm::Range | AttrForm::RangeList => all(attr
                    .constants()
                    .into_iter()
                    .filter_map(Value::get)
                    .map(|bound| self.constant(module, bound, 0))),
                AttrForm::String => all(attr.strings().map(|text| string(module, text))),
            };
            sum = sum.wrapping_add(all([kind as u64, payload]));
        }
        self.sets.put(set.index(), sum)
    }

    #[inline]
    fn constant(&mut self, module: &Module, value: Value, depth: usize) -> u64 {
        match (value.as_pooled(), value.as_global()) {
            (Some(id), _) => self.constants[depth].get(id as usize).unwrap_or_else(|| {
                let hash = self.new_constant(module, value, depth);
                self.constants[depth].put(id as usize, hash)
            }),
            (_, Some(id)) => self.global(module, id, depth),
            // A small integer is the same word in every module.
            _ => value.0.into(),
        }
    }

    fn new_constant(&mut self, module: &Module, value: Value, depth: usize) -> u64 {
        let wide = |bits: u128| all([bits as u64, (bits >> 64) as u64]);
        let own = match module.constant(value).expect("a pooled constant") {
            Const::Int(int) => wide(int.unsigned()),
            Const::Float(bits) => wide(bits),
            Const::WideInt(words) => all(words.iter().map(|&word| word.into())),
            Const::Data(bytes) => xxh3_64(bytes),
            Const::Expr(expr) => self.head(module, expr.head),
            Const::BlockAddress { function, slot } => {
                let position = module.frozen(function).taken_blocks().get(slot as usize);
                mix(self.global(module, function, 0), position.map_or(0, |&position| position.into()))
            }
            Const::Global(id) | Const::DsoLocalEquivalent(id) | Const::NoCfi(id) => self.global(module, id, depth),
            Const::InlineAsm(asm) => all([string(module, asm.text), string(module, asm.constraints)]),
            Const::Zero => 1,
            Const::Undef => 2,
            Const::Poison => 3,
            Const::Aggregate(_) | Const::PtrAuth(_) => 4,
        };
        let parts = all(module.constant_parts(value).iter().map(|&part| self.constant(module, part, depth)));
        all([own, parts, self.ty(module, module.constant_type(value))])
    }

    fn global(&mut self, module: &Module, id: GlobalId, depth: usize) -> u64 {
        if let Some(known) = self.globals[depth].get(id.index()) {
            return known;
        }
        let hash = match depth.checked_sub(1) {
            _ if !symbols::is_anonymous(module, id) => xxh3_64(self.name(module, id)),
            Some(inner) => mix(5, self.constant(module, module.global(id).init, inner)),
            None => self.ty(module, module.global(id).value_type),
        };
        self.globals[depth].put(id.index(), hash)
    }
}
