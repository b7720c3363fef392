//! Constants that are made of other constants. Their parts may come later in the block, so they are built at its end.

use irmill_ir::{Const, ConstExpr, Flags, GlobalKind, Head, Opcode, Predicate, TypeId, Types, Value, upgrade};
use smallvec::SmallVec;

use super::{Reader, keyword, numbered};
use crate::error::Result;
use crate::format::codes::constant;
use crate::format::operations;
use crate::stream::Fields;

/// How deeply constants may nest.
const MAX_DEPTH: u32 = Types::MAX_DEPTH;

#[derive(Default)]
pub struct Compounds {
    waiting: Vec<Waiting>,
    fields: Vec<u64>,
    /// By pooled constant; zero past the end.
    depths: Vec<u16>,
    /// Whether some expression is of a kind that LLVM 22 has only as an instruction.
    pub saw_retired: bool,
}

struct Waiting {
    number: usize,
    code: u32,
    fields: std::ops::Range<usize>,
}

impl Compounds {
    pub fn defer(&mut self, number: usize, code: u32, fields: &[u64]) {
        let start = self.fields.len();
        self.fields.extend_from_slice(fields);
        self.waiting.push(Waiting { number, code, fields: start..self.fields.len() });
    }

    fn depth(&self, value: Value) -> u32 {
        value.as_pooled().and_then(|id| self.depths.get(id as usize)).map_or(0, |&depth| depth.into())
    }
}

/// What a record makes of its parts.
#[derive(Clone, Copy)]
enum Recipe {
    Aggregate,
    PtrAuth,
    Expr(Head, Option<[Value; 2]>),
    /// The position of the block.
    BlockAddress(u32),
    DsoLocalEquivalent,
    NoCfi,
}

type Numbers = SmallVec<[u64; 8]>;

impl Reader<'_> {
    pub(super) fn build_compounds(&mut self) -> Result {
        if self.compounds.waiting.is_empty() {
            return Ok(());
        }
        let (waiting, fields) =
            (std::mem::take(&mut self.compounds.waiting), std::mem::take(&mut self.compounds.fields));
        // Each entry is a constant whose parts are being built, and how many of those are done.
        let mut stack: Vec<(usize, Recipe, Numbers, usize)> = Vec::new();
        for root in &waiting {
            let mut next = self.values[root.number].value.is_none().then_some(root);
            loop {
                if let Some(one) = next {
                    ensure!(stack.len() < MAX_DEPTH as usize, "constants form a cycle, or nest over {MAX_DEPTH} deep");
                    let (recipe, parts) =
                        self.recipe(one.code, self.values[one.number].ty, Fields::new(&fields[one.fields.clone()]))?;
                    stack.push((one.number, recipe, parts, 0));
                }
                let Some((number, recipe, parts, done)) = stack.last_mut() else { break };
                while *done < parts.len() && !numbered(&self.values, parts[*done], "value")?.value.is_none() {
                    *done += 1;
                }
                next =
                    parts.get(*done).map(|&part| &waiting[waiting.partition_point(|one| (one.number as u64) < part)]);
                if next.is_none() {
                    self.values[*number].value = self.build(self.values[*number].ty, *recipe, parts)?;
                    stack.pop();
                }
            }
        }
        Ok(())
    }

    /// Takes a record apart into the numbers of its parts, and the rest.
    fn recipe(&mut self, code: u32, ty: TypeId, mut fields: Fields) -> Result<(Recipe, Numbers)> {
        let expr = |op| Recipe::Expr(Head::new(op, ty), None);
        let pick =
            |places: &[u64]| places.iter().map(|&place| numbered(fields.rest(), place, "field")).collect::<Result<_>>();
        Ok(match code {
            constant::AGGREGATE => (Recipe::Aggregate, fields.rest().into()),
            constant::PTR_AUTH => (Recipe::PtrAuth, fields.take(5)?.into()),
            constant::OLD_PTR_AUTH => (Recipe::PtrAuth, fields.take(4)?.into()),
            constant::BLOCK_ADDRESS => {
                let function = pick(&[1])?;
                fields.take(2)?;
                (Recipe::BlockAddress(fields.word()?), function)
            }
            constant::DSO_LOCAL_EQUIVALENT => (Recipe::DsoLocalEquivalent, pick(&[1])?),
            constant::NO_CFI => (Recipe::NoCfi, pick(&[1])?),
            constant::UNARY => (expr(Opcode::FNeg), pick(&[1])?),
            constant::SELECT => (expr(Opcode::Select), pick(&[0, 1, 2])?),
            constant::EXTRACT_ELEMENT => (expr(Opcode::ExtractElement), pick(&[1, 3])?),
            constant::INSERT_ELEMENT => (expr(Opcode::InsertElement), pick(&[0, 1, 3])?),
            constant::SHUFFLE => (expr(Opcode::ShuffleVector), pick(&[0, 1, 2])?),
            constant::RESIZING_SHUFFLE => (expr(Opcode::ShuffleVector), pick(&[1, 2, 3])?),
            constant::CAST => {
                let operand = pick(&[2])?;
                (expr(keyword(operations::cast, fields.next()?, "cast")?), operand)
            }
            constant::BINARY => {
                let (op, operands) = (self.binary_opcode(fields.next()?, ty)?, fields.take(2)?);
                let flags = operations::flags(op, fields.optional().unwrap_or(0));
                (Recipe::Expr(Head::new(op, ty).with_flags(flags), None), operands.into())
            }
            constant::COMPARE => {
                let operands = fields.take(3)?[1..].into();
                (
                    Recipe::Expr(Head::compare(keyword(Predicate::from_code, fields.next()?, "predicate")?, ty), None),
                    operands,
                )
            }
            constant::GEP
            | constant::IN_RANGE_GEP
            | constant::OLD_GEP
            | constant::OLD_INBOUNDS_GEP
            | constant::OLD_IN_RANGE_GEP => self.gep_recipe(code, ty, fields)?,
            _ => bail!("unknown constant record {code}"),
        })
    }

    fn gep_recipe(&mut self, code: u32, ty: TypeId, mut fields: Fields) -> Result<(Recipe, Numbers)> {
        let element = self.ty(&mut fields)?;
        let flags = match code {
            constant::OLD_GEP => Flags::NONE,
            constant::OLD_INBOUNDS_GEP => operations::flags(Opcode::Gep, 1),
            // The index that was `inrange` says nothing that LLVM 22 can spell.
            constant::OLD_IN_RANGE_GEP => operations::flags(Opcode::Gep, fields.next()? & 1),
            _ => operations::flags(Opcode::Gep, fields.next()?),
        };
        let mut in_range = None;
        if code == constant::IN_RANGE_GEP {
            let index = self.int_type(fields.next()?)?;
            in_range = Some(self.range(index, &mut fields)?);
        }
        let (pairs @ [_, ..], []) = fields.rest().as_chunks() else { bail!("a getelementptr has broken operands") };
        let head = Head::new(Opcode::Gep, ty).with_flags(flags).with_element(element);
        Ok((Recipe::Expr(head, in_range), pairs.iter().map(|&[_, number]| number).collect()))
    }

    #[inline]
    pub(super) fn binary_opcode(&self, code: u64, ty: TypeId) -> Result<Opcode> {
        keyword(|code| operations::binary(code, self.module.types.scalar_kind(ty).is_float()), code, "binary operation")
    }

    fn build(&mut self, ty: TypeId, recipe: Recipe, numbers: &[u64]) -> Result<Value> {
        let mut parts = SmallVec::<[Value; 8]>::with_capacity(numbers.len());
        for &number in numbers {
            parts.push(self.constant(number)?.value);
        }
        let depth = 1 + parts.iter().map(|&part| self.compounds.depth(part)).max().unwrap_or(0);
        ensure!(depth <= MAX_DEPTH, "constants nest over {MAX_DEPTH} deep");
        let module = &mut self.module;
        let global = || {
            let global = parts[0].as_global().filter(|&id| module.global(id).ty == ty);
            global.ok_or_else(|| fault!("a constant needs a global of its own type"))
        };
        let value = match recipe {
            Recipe::Aggregate => {
                let fits = |(index, &part)| module.types.member(ty, index) == Some(module.constant_type(part));
                let whole = module.types.member_count(ty) == Some(parts.len() as u64) && (0..).zip(&parts).all(fits);
                ensure!(whole, "an aggregate constant does not match its type");
                module.add_constant(ty, Const::Aggregate(&parts))
            }
            Recipe::PtrAuth => {
                parts.resize(5, module.zero(TypeId::PTR));
                module.add_constant(ty, Const::PtrAuth(&parts))
            }
            Recipe::Expr(head, None) if upgrade::is_pointer_cast(module, head, &parts) => return Ok(parts[0]),
            Recipe::Expr(head, in_range) => {
                self.compounds.saw_retired |= upgrade::is_retired(head.op);
                module.add_constant(ty, Const::Expr(ConstExpr { head, operands: &parts, in_range }))
            }
            Recipe::BlockAddress(position) => {
                let function = global()?;
                ensure!(module.global(function).kind == GlobalKind::Function, "a blockaddress names no function");
                module.block_address(function, position)
            }
            Recipe::DsoLocalEquivalent => module.add_constant(ty, Const::DsoLocalEquivalent(global()?)),
            Recipe::NoCfi => module.add_constant(ty, Const::NoCfi(global()?)),
        };
        let (id, depths) = (value.as_pooled().expect("a compound constant") as usize, &mut self.compounds.depths);
        depths.resize(depths.len().max(id + 1), 0);
        depths[id] = depth as u16;
        Ok(value)
    }
}
