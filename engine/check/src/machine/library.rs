//! The functions of the C and C++ libraries that optimizers know, and so fold, remove and introduce.

use std::rc::Rc;

use irmill_ir::Opcode;
use smallvec::smallvec;

use super::access::{Place, Purpose};
use super::{Machine, Role, decisive};
use crate::builtins::Library;
use crate::cell::Cell;
use crate::code::CallSite;
use crate::facts::Facts;
use crate::memory::{Fill, Storage};
use crate::ops::floats;
use crate::tape::Operation;
use crate::value::{Lane, Lanes, Scalar, Shape, Step, Stop, mask, signed};

fn number(lane: Lane) -> Step<u128> {
    decisive(lane, "undef or poison is passed to a library function")
}

fn advanced(pointer: Lane, bytes: usize) -> Lane {
    Lane { bits: pointer.address().wrapping_add(bytes as u64).into(), ..pointer }
}

impl Machine<'_> {
    pub(super) fn library(&mut self, function: &Library, site: &CallSite, args: &[Lane]) -> Step<Lanes> {
        let flags = site.flags;
        match *function {
            Library::Exact(intrinsic) => {
                Ok(self.lanewise(site, args, |scalars, args| floats::intrinsic(intrinsic, flags, scalars, args)))
            }
            Library::Remainder => Ok(self.lanewise(site, args, |[scalar, _], args| {
                floats::binary(Opcode::FRem, flags, scalar, [args[0], args[1]])
            })),
            Library::Approximate(function) => {
                Ok(self.lanewise(site, args, |[scalar, _], args| floats::approximate(flags, scalar, args, function)))
            }
            Library::Free => self.free(args[0]).map(|()| Lanes::new()),
            Library::Allocate { size, align: align_arg, is_zeroed, resizes } => {
                let bytes = number(args[size.0])?.saturating_mul(size.1.map_or(Ok(1), |count| number(args[count]))?);
                let align = align_arg.map_or(Ok(16), |align| number(args[align]))?;
                if !align.is_power_of_two() {
                    align_arg.into_iter().for_each(|arg| self.note_remedy(args[arg], 8));
                    return Err(Stop::Undefined("an alignment that is no power of two"));
                }
                let object = self.allocate(
                    bytes,
                    (align as u64).max(16),
                    Storage::Heap,
                    if is_zeroed { Fill::Zero } else { Fill::Undef },
                )?;
                if resizes && number(args[0])? != 0 {
                    let from = self.locate(args[0], 0)?;
                    let len = self.memory.objects[from.object].size.unwrap_or(u64::MAX).min(bytes as u64);
                    self.copy(Place { object, offset: 0, ..from }, from, len)?;
                    self.free(args[0])?;
                }
                Ok(smallvec![self.memory.start_of(object)])
            }
            Library::Plain(name) => {
                // C forbids this also where the length is zero, and optimizers rely on that.
                let is_null = |(arg, shape): (&Lane, &Rc<Shape>)| {
                    shape.lanes[0].0.is_ptr() && (arg.bits == 0 || !arg.is_defined())
                };
                if self.is_source() && args.iter().zip(&site.prototype.params).any(is_null) {
                    return Err(Stop::Undefined("null is passed to a library function"));
                }
                let result = self.plain(name, args, site.site)?;
                let width = site.prototype.result.lanes[0].0.width;
                Ok(smallvec![Lane { bits: result.bits & mask(width), ..result }])
            }
        }
    }

    fn free(&mut self, pointer: Lane) -> Step {
        if number(pointer)? == 0 {
            return Ok(());
        }
        let place = self.locate(pointer, 0)?;
        let object = &mut self.memory.objects[place.object];
        let is_allocation = (object.storage == Storage::Heap && place.offset == 0)
            || (object.storage == Storage::Shared && object.size.is_none());
        let was_alive = std::mem::replace(&mut object.is_alive, false);
        if is_allocation && was_alive { Ok(()) } else { Err(Stop::Undefined("freeing what is not an allocation")) }
    }

    fn character(&mut self, pointer: Lane, index: usize, site: u32) -> Step<Lane> {
        self.spend(2)?;
        let place = self.reach(advanced(pointer, index), 1, Purpose::Read, None)?;
        // Strings must end some time.
        let nul = Facts { ranges: vec![(0, 1)], ..Facts::default() };
        let ends = self.world.happens(pointer.address() + index as u64, 40);
        let lane = self.read_lane(place, Scalar::BYTE, &if ends { nul } else { Facts::default() }, site);
        let lane = self.resolve_unknown_bits(lane);
        number(lane).map(|_| lane)
    }

    /// The characters before the first for which `ends` holds, and at most `limit` of them.
    fn scan(&mut self, pointer: Lane, limit: u128, site: u32, ends: impl Fn(u8) -> bool) -> Step<Vec<u8>> {
        let mut text = Vec::new();
        while (text.len() as u128) < limit {
            match self.character(pointer, text.len(), site)?.bits as u8 {
                last if ends(last) => break,
                character => text.push(character),
            }
        }
        Ok(text)
    }

    fn string(&mut self, pointer: Lane, site: u32) -> Step<Vec<u8>> {
        self.scan(pointer, u128::MAX, site, |character| character == 0)
    }

    fn plain(&mut self, name: &str, args: &[Lane], site: u32) -> Step<Lane> {
        let [first, second, third] = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or_default());
        let found = |position: Option<usize>| position.map_or(Lane::default(), |position| advanced(first, position));
        let count = |count: usize| Lane::new(count as u128);
        Ok(match name {
            "memcpy" | "memmove" => self.move_bytes([first, second, third], name == "memmove").map(|()| first)?,
            "mempcpy" => {
                self.move_bytes([first, second, third], false).map(|()| advanced(first, third.bits as usize))?
            }
            "memset" => self.set_bytes([first, second, third]).map(|()| first)?,
            "memcmp" | "bcmp" => self.compare_bytes([first, second], number(third)?, false, site)?,
            "strcmp" => self.compare_bytes([first, second], u128::MAX, true, site)?,
            "strncmp" => self.compare_bytes([first, second], number(third)?, true, site)?,
            "strlen" => count(self.string(first, site)?.len()),
            "strnlen" => count(self.scan(first, number(second)?, site, |character| character == 0)?.len()),
            "memchr" => {
                let (wanted, limit) = (number(second)? as u8, number(third)?);
                found(
                    Some(self.scan(first, limit, site, |character| character == wanted)?.len())
                        .filter(|&len| (len as u128) < limit),
                )
            }
            "strchr" | "strrchr" => {
                let (wanted, text) = (number(second)? as u8, [self.string(first, site)?, vec![0]].concat());
                let mut matches = (0..text.len()).filter(|&position| text[position] == wanted);
                found(if name == "strchr" { matches.next() } else { matches.next_back() })
            }
            "strstr" | "strpbrk" | "strspn" | "strcspn" => {
                let (text, other) = (self.string(first, site)?, self.string(second, site)?);
                let position = text.iter().position(|character| other.contains(character) != (name == "strspn"));
                match name {
                    "strstr" => found((0..=text.len()).find(|&start| text[start..].starts_with(&other))),
                    "strpbrk" => found(position),
                    _ => count(position.unwrap_or(text.len())),
                }
            }
            "strcpy" | "stpcpy" | "strcat" => {
                let (len, start) = (
                    self.string(second, site)?.len(),
                    if name == "strcat" { self.string(first, site)?.len() } else { 0 },
                );
                self.move_bytes([advanced(first, start), second, count(len + 1)], false)?;
                advanced(first, if name == "stpcpy" { len } else { 0 })
            }
            "strncpy" => {
                let len = self.scan(second, number(third)?, site, |character| character == 0)?.len();
                self.move_bytes([first, second, count(len)], false)?;
                self.set_bytes([advanced(first, len), Lane::default(), Lane::new(third.bits - len as u128)])
                    .map(|()| first)?
            }
            "strdup" => {
                let size = count(self.string(first, site)?.len() + 1);
                let object = self.allocate(size.bits, 16, Storage::Heap, Fill::Undef)?;
                self.move_bytes([self.memory.start_of(object), first, size], false)
                    .map(|()| self.memory.start_of(object))?
            }
            _ => {
                let width = if name == "abs" { 32 } else { 64 };
                let magnitude = signed(number(first)?, width).unsigned_abs();
                Lane::new(magnitude).poison_if(magnitude >> (width - 1) != 0)
            }
        })
    }

    /// Only the sign of the result is specified.
    fn compare_bytes(&mut self, pointers: [Lane; 2], limit: u128, is_text: bool, site: u32) -> Step<Lane> {
        // All bytes may be read at once, also those after the first difference.
        for pointer in pointers.into_iter().filter(|_| !is_text && limit != 0) {
            let place = self.reach(pointer, limit as u64, Purpose::Read, None)?;
            self.spend(limit as u64 / 8)?;
            let mut cells = vec![Cell::ZERO; limit as usize];
            self.read_cells(place, &mut cells);
            if self.is_source()
                && cells.iter().any(|cell| matches!(cell, Cell::Known { unknown: 1.., .. }) || cell.is_poison())
            {
                return Ok(Lane::POISON);
            }
        }
        for index in (0..).take_while(|&index| (index as u128) < limit) {
            let left = self.character(pointers[0], index, site)?;
            let right = self.character(pointers[1], index, site)?;
            if left.bits != right.bits || (is_text && left.bits == 0) {
                let scale = if self.run.role == Role::Mirror { 1000 } else { 1 };
                let difference = Lane::new((left.bits.wrapping_sub(right.bits) as i32 * scale) as u32 as u128);
                return Ok(self.derived(Operation::Binary(Opcode::Sub), [32; 2], &[left, right], difference));
            }
        }
        Ok(Lane::default())
    }
}
