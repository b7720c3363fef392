//! Types as shapes, and constants as lanes or as the bytes of an initializer.

use std::cell::{Cell as Counter, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use irmill_ir::{Const, ConstExpr, GepStep, GlobalId, GlobalKind, Module, Opcode, Type, TypeId, TypeKind, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::address::Class;
use crate::cell::Cell;
use crate::memory::Fill;
use crate::symbols::{Side, Symbols};
use crate::value::{Lane, Scalar, Shape, mask, signed};

const MOST_LANES: usize = 1024;
const LARGEST_INITIALIZER: u64 = 1 << 22;
/// Of expressions and aliases.
pub const DEEPEST: u32 = 24;

/// `None` for a type that is not supported.
type Shapes = FxHashMap<(Side, TypeId), Option<Rc<Shape>>>;

/// What the lowering of all functions shares.
#[derive(Default)]
pub struct Tables {
    shapes: RefCell<Shapes>,
    sites: Counter<u32>,
}

impl Tables {
    /// Numbers `count` *sites*: parameters, loads or calls, at which parts of an input are drawn.
    pub(super) fn new_sites(&self, count: usize) -> u32 {
        self.sites.replace(self.sites.get() + count as u32)
    }
}

/// Reads the types and constants of one side.
#[derive(Clone, Copy)]
pub struct Reader<'p> {
    pub symbols: &'p Symbols<'p>,
    pub tables: &'p Tables,
    pub side: Side,
    pub module: &'p Module,
}

pub fn initializer(reader: Reader, id: GlobalId) -> Option<Fill> {
    let module = reader.module;
    let global = module.global(id);
    let init = global.definitive_init()?;
    match module.constant(init)? {
        Const::Zero => Some(Fill::Zero),
        Const::Undef | Const::Poison => Some(Fill::Undef),
        _ => {
            let size = module.types.alloc_size(global.value_type).filter(|&size| size <= LARGEST_INITIALIZER)?;
            let mut cells = vec![Cell::ZERO; size as usize];
            reader.write(init, &mut cells)?;
            Some(Fill::Image(cells.into()))
        }
    }
}

impl Reader<'_> {
    /// `None` for a type that the machine has no values of.
    pub fn shape(self, ty: TypeId) -> Option<Rc<Shape>> {
        let make = || {
            let mut shape = Shape { size: self.module.types.store_size(ty).unwrap_or(0), ..Shape::default() };
            self.flatten(ty, 0, &mut shape).map(|()| Rc::new(shape))
        };
        self.tables.shapes.borrow_mut().entry((self.side, ty)).or_insert_with(make).clone()
    }

    /// The type of a scalar, or of a vector's lanes.
    pub fn scalar(self, ty: TypeId) -> Option<Scalar> {
        let scalar = Scalar { kind: self.module.types.scalar_kind(ty), width: self.module.types.scalar_bits(ty) };
        let is_supported = match scalar.kind {
            TypeKind::Int => scalar.width <= 128,
            TypeKind::Ptr => scalar.width == 64 && self.module.types.index_bits(ty) == 64,
            kind => kind.is_float() && kind != TypeKind::PpcFp128,
        };
        is_supported.then_some(scalar)
    }

    fn flatten(self, ty: TypeId, offset: u64, shape: &mut Shape) -> Option<()> {
        let types = &self.module.types;
        match types.get(ty) {
            Type::Simple(TypeKind::Void | TypeKind::Metadata) => {}
            Type::Vector { scalable: true, .. } => return None,
            Type::Vector { .. } | Type::Array { .. } | Type::Struct { .. } => {
                shape.is_packed |= types.is_vector(ty) && !types.scalar_bits(ty).is_multiple_of(8);
                for index in 0..types.member_count(ty).filter(|&count| count <= MOST_LANES as u64)? {
                    let member = types.member(ty, index)?;
                    // Members without a size have no lanes, however many members they have.
                    if types.store_size(member)? != 0 {
                        self.flatten(member, offset + self.member_offset(ty, index)?, shape)?;
                    }
                }
            }
            _ => shape.lanes.push((self.scalar(ty)?, offset)),
        }
        (shape.lanes.len() <= MOST_LANES).then_some(())
    }

    fn member_offset(self, ty: TypeId, index: u64) -> Option<u64> {
        let types = &self.module.types;
        match types.get(ty) {
            Type::Struct { .. } => Some(types.field_offsets(ty)?[index as usize]),
            Type::Array { element, .. } => types.alloc_size(element)?.checked_mul(index),
            _ => Some(u64::from(types.scalar_bits(ty) / 8) * index),
        }
    }

    /// Appends the lanes of a constant.
    pub fn lanes(self, value: Value, out: &mut Vec<Lane>) -> Option<()> {
        let shape = self.shape(self.module.constant_type(value))?;
        match self.module.constant(value)? {
            _ if shape.lanes.is_empty() => {}
            Const::Zero => out.extend(shape.scalars().map(|_| Lane::new(0))),
            Const::Undef => out.extend(shape.scalars().map(|scalar| Lane::undef(scalar.width))),
            Const::Poison => out.extend(shape.scalars().map(|_| Lane::POISON)),
            Const::Aggregate(members) => members.iter().try_for_each(|&member| self.lanes(member, out))?,
            Const::Data(bytes) => {
                let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte));
                out.extend(bytes.chunks(shape.lanes[0].0.bytes()).map(number).map(Lane::new));
            }
            _ if shape.lanes.len() == 1 => out.push(Lane::new(self.bits(value, DEEPEST)?)),
            _ => return None,
        }
        Some(())
    }

    /// The value of a scalar constant. One that is made by way of a vector is not worked out.
    pub fn bits(self, value: Value, depth: u32) -> Option<u128> {
        let depth = depth.checked_sub(1)?;
        if self.module.types.lanes(self.module.constant_type(value)).is_some_and(|lanes| lanes > 1) {
            return None;
        }
        Some(match self.module.constant(value)? {
            Const::Int(int) => int.unsigned(),
            Const::Float(bits) => bits,
            Const::Zero => 0,
            Const::Global(id) | Const::DsoLocalEquivalent(id) | Const::NoCfi(id) => match self.module.global(id) {
                alias if alias.kind == GlobalKind::Alias && !alias.linkage.is_interposable() => {
                    self.bits(alias.init, depth)?
                }
                _ => self.symbols.address(self.side, id).into(),
            },
            Const::BlockAddress { function, slot } => self.block_address(function, slot as usize),
            Const::InlineAsm(asm) => {
                let text = [asm.text, asm.constraints].map(|text| self.module.strings.get(text));
                Class::Assembly.address(FxBuildHasher.hash_one(text)).into()
            }
            Const::Expr(expr) => self.expression(expr, depth)? & mask(self.scalar(expr.head.ty)?.width),
            _ => return None,
        })
    }

    pub fn block_address(self, function: GlobalId, slot: usize) -> u128 {
        u128::from(self.symbols.address(self.side, function)) + 1 + slot as u128
    }

    fn expression(self, expr: ConstExpr, depth: u32) -> Option<u128> {
        let first = self.bits(expr.operands[0], depth)?;
        // Halving the depth on one side bounds the work on expressions that share their parts.
        let other = |value| self.bits(value, depth / 2);
        Some(match expr.head.op {
            Opcode::Add => first.wrapping_add(other(expr.operands[1])?),
            Opcode::Sub => first.wrapping_sub(other(expr.operands[1])?),
            Opcode::Xor => first ^ other(expr.operands[1])?,
            Opcode::Gep => {
                self.module.gep_steps(expr.head.element(), &expr.operands[1..]).try_fold(first, |sum, step| {
                    Some(sum.wrapping_add(match step? {
                        GepStep::Field(offset) => offset.into(),
                        GepStep::Scaled(index, scale) => {
                            let width = self.scalar(self.module.constant_type(index))?.width;
                            (signed(other(index)?, width) as u128).wrapping_mul(scale.into())
                        }
                    }))
                })?
            }
            op if op.is_cast() => first,
            _ => return None,
        })
    }

    /// `cells` start out as zeros.
    fn write(self, value: Value, cells: &mut [Cell]) -> Option<()> {
        let ty = self.module.constant_type(value);
        match self.module.constant(value)? {
            Const::Zero => {}
            Const::Undef | Const::Poison => cells[..self.module.types.store_size(ty)? as usize].fill(Cell::UNDEF),
            Const::Data(bytes) => cells.iter_mut().zip(bytes).for_each(|(cell, &byte)| *cell = Cell::new(byte)),
            Const::Aggregate(_) if self.module.types.is_vector(ty) && self.shape(ty)?.is_packed => return None,
            Const::Aggregate(members) => {
                for (index, &member) in members.iter().enumerate() {
                    self.write(member, cells.get_mut(self.member_offset(ty, index as u64)? as usize..)?)?;
                }
            }
            _ if self.module.types.is_vector(ty) => return None,
            _ => Cell::encode(Lane::new(self.bits(value, DEEPEST)?), cells.get_mut(..self.scalar(ty)?.bytes())?),
        }
        Some(())
    }
}
