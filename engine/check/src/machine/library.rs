//! The functions of the C and C++ libraries that optimizers know, and so fold, remove and introduce.

use std::rc::Rc;

use irmill_ir::{AttrKind, Global, Intrinsic, Module, Opcode, TypeId};
use smallvec::smallvec;

use super::access::{Place, Purpose};
use super::{Machine, Role, decisive};
use crate::code::CallSite;
use crate::facts::{Contract, Facts};
use crate::memory::{Cell, Fill, Storage};
use crate::ops::floats;
use crate::tape::Operation;
use crate::value::{Lane, Lanes, Scalar, Shape, Step, Stop, mask, signed};

pub enum Library {
    /// It never fails, since a pair of calls may be removed. The numbers are those of arguments.
    Allocate {
        size: (usize, Option<usize>),
        align: Option<usize>,
        is_zeroed: bool,
        resizes: bool,
    },
    Free,
    /// The same as this intrinsic, but for `errno`.
    Exact(Intrinsic),
    Remainder,
    Approximate(fn(f64, f64) -> f64),
    /// A function of strings, memory or characters, by name.
    Plain(&'static str),
}

/// Each with its result and parameters: a pointer, an `int`, or a 64-bit integer.
const PLAIN: &[(&str, &str)] = &[
    ("memcpy", "pppl"),
    ("memmove", "pppl"),
    ("mempcpy", "pppl"),
    ("memset", "ppil"),
    ("memcmp", "ippl"),
    ("bcmp", "ippl"),
    ("memchr", "ppil"),
    ("strlen", "lp"),
    ("strnlen", "lpl"),
    ("strcmp", "ipp"),
    ("strncmp", "ippl"),
    ("strchr", "ppi"),
    ("strrchr", "ppi"),
    ("strstr", "ppp"),
    ("strpbrk", "ppp"),
    ("strspn", "lpp"),
    ("strcspn", "lpp"),
    ("strcpy", "ppp"),
    ("stpcpy", "ppp"),
    ("strncpy", "pppl"),
    ("strcat", "ppp"),
    ("strdup", "pp"),
    ("abs", "ii"),
    ("labs", "ll"),
    ("llabs", "ll"),
];

/// Functions that are not modelled, but whose calls may be folded, dropped or turned into others.
const REWRITABLE: &str = "printf fprintf sprintf snprintf vsnprintf vsprintf puts putchar fputs fputc fwrite \
    atoi atol atoll atof strtol strtoll strtoul strtoull strtod strtof strncat strlcat strlcpy stpncpy strndup memccpy \
    memrchr bcopy bzero wcslen strcasecmp strncasecmp strcoll getenv isdigit isascii toascii ffs ffsl ffsll fls htonl \
    htons ntohl ntohs frexp ldexp scalbn modf sincos ilogb logb remquo remainder fdim nan lround llround lrint llrint \
    erf tgamma asinh acosh atanh exp10 nextafter posix_memalign reallocarray __cxa_atexit atexit";

/// Whether a function that the checker does not model is one that optimizers rewrite.
pub fn is_known_to_optimizers(name: &[u8]) -> bool {
    let name = str::from_utf8(name).unwrap_or_default();
    let is_known = |name| REWRITABLE.split(' ').any(|known| known == name) || Library::math(name).is_some();
    is_known(name)
        || name.strip_suffix(['f', 'l']).is_some_and(is_known)
        || (name.starts_with("__") && name.ends_with("_chk"))
}

impl Library {
    pub fn of(module: &Module, global: &Global, name: &str) -> Option<Self> {
        let (result, params, _) = module.types.signature(global.value_type)?;
        let letter = |&ty: &TypeId| match ty {
            TypeId::PTR => 'p',
            TypeId::I32 => 'i',
            TypeId::I64 => 'l',
            TypeId::FLOAT | TypeId::DOUBLE if ty == result => 'f',
            TypeId::VOID => 'v',
            _ => '?',
        };
        let form: String = [result].iter().chain(params).map(letter).collect();
        let allocate = |size, align, is_zeroed, resizes| Some(Self::Allocate { size, align, is_zeroed, resizes });
        match (name, form.as_str()) {
            ("malloc" | "_Znwm" | "_Znam", "pl") | ("_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t", "plp") => {
                allocate((0, None), None, false, false)
            }
            ("_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t", "pll") => allocate((0, None), Some(1), false, false),
            ("aligned_alloc" | "memalign", "pll") => allocate((1, None), Some(0), false, false),
            ("calloc", "pll") => allocate((0, Some(1)), None, true, false),
            ("realloc", "ppl") => allocate((1, None), None, false, true),
            (_, form)
                if form.starts_with("vp")
                    && (name == "free" || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")) =>
            {
                Some(Self::Free)
            }
            (_, "ff" | "fff" | "ffff") => {
                let function = Self::math(if result == TypeId::FLOAT { name.strip_suffix('f')? } else { name })?;
                let needed = match function {
                    Self::Exact(Intrinsic::Fma) => 3,
                    Self::Exact(Intrinsic::CopySign | Intrinsic::MinNum | Intrinsic::MaxNum) | Self::Remainder => 2,
                    _ => 1,
                };
                (params.len() >= needed).then_some(function)
            }
            (_, form) => match PLAIN.iter().find(|&&known| known == (name, form)) {
                Some(&(name, _)) => Some(Self::Plain(name)),
                None => Self::by_attributes(module, global, form),
            },
        }
    }

    /// An allocator that says what it is through `allockind` and `allocsize`.
    fn by_attributes(module: &Module, global: &Global, form: &str) -> Option<Self> {
        let number = |kind| Some(module.attrs.find(module.attrs.of_function(global.attrs), kind)?.int());
        let (kind, params) = (number(AttrKind::AllocKind)?, form.len() - 1);
        let [resizes, frees, is_zeroed] = [2, 4, 16].map(|bit| kind & bit != 0);
        if frees {
            return form.starts_with("vp").then_some(Self::Free);
        }
        let packed = number(AttrKind::AllocSize)?;
        let size = ((packed >> 32) as usize, Some(packed as u32 as usize).filter(|&second| second < params));
        let align = Contract::new(module, global.attrs, params).params.iter().position(|facts| facts.is_alloc_align);
        let is_usual = form.starts_with(if resizes { "pp" } else { "p" }) && size.0 < params && !form.contains('?');
        is_usual.then_some(Self::Allocate { size, align, is_zeroed, resizes })
    }

    /// By the name of the function for `double`, which is also that of its intrinsic.
    pub fn math(name: &str) -> Option<Self> {
        Some(match name {
            "fabs" => Self::Exact(Intrinsic::Fabs),
            "sqrt" => Self::Exact(Intrinsic::Sqrt),
            "floor" => Self::Exact(Intrinsic::Floor),
            "ceil" => Self::Exact(Intrinsic::Ceil),
            "trunc" => Self::Exact(Intrinsic::Trunc),
            "round" => Self::Exact(Intrinsic::Round),
            "rint" | "nearbyint" | "roundeven" => Self::Exact(Intrinsic::Rint),
            "copysign" => Self::Exact(Intrinsic::CopySign),
            "fmin" => Self::Exact(Intrinsic::MinNum),
            "fmax" => Self::Exact(Intrinsic::MaxNum),
            "fma" => Self::Exact(Intrinsic::Fma),
            "fmod" => Self::Remainder,
            "pow" => Self::Approximate(f64::powf),
            "atan2" => Self::Approximate(f64::atan2),
            "hypot" => Self::Approximate(f64::hypot),
            "exp" => Self::Approximate(|x, _| x.exp()),
            "exp2" => Self::Approximate(|x, _| x.exp2()),
            "expm1" => Self::Approximate(|x, _| x.exp_m1()),
            "log" => Self::Approximate(|x, _| x.ln()),
            "log2" => Self::Approximate(|x, _| x.log2()),
            "log10" => Self::Approximate(|x, _| x.log10()),
            "log1p" => Self::Approximate(|x, _| x.ln_1p()),
            "cbrt" => Self::Approximate(|x, _| x.cbrt()),
            "sin" => Self::Approximate(|x, _| x.sin()),
            "cos" => Self::Approximate(|x, _| x.cos()),
            "tan" => Self::Approximate(|x, _| x.tan()),
            "asin" => Self::Approximate(|x, _| x.asin()),
            "acos" => Self::Approximate(|x, _| x.acos()),
            "atan" => Self::Approximate(|x, _| x.atan()),
            "sinh" => Self::Approximate(|x, _| x.sinh()),
            "cosh" => Self::Approximate(|x, _| x.cosh()),
            "tanh" => Self::Approximate(|x, _| x.tanh()),
            _ => return None,
        })
    }
}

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
                    align_arg.into_iter().for_each(|arg| self.wish(args[arg], 8));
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
        let lane = self.settle(lane);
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
