//! Tells which functions the machine runs itself: LLVM's intrinsics, and the library functions that optimizers know.

use irmill_ir::{AttrKind, Global, GlobalId, Intrinsic, MemoryEffects, Module, TypeId};

use crate::facts::Contract;
use crate::ops::x86;

pub enum Builtin {
    Intrinsic(Intrinsic),
    Library(Library),
    /// It does nothing that the checker can see, and returns its first argument if it returns anything.
    Transparent,
    IsFpClass,
    PtrMask,
    TypeIdFor,
    VaStart,
    VaCopy,
    Reverse,
    FirstActiveLane,
    StackSave,
    X86(x86::Instruction),
    /// An intrinsic that only computes, in a way that the checker does not know and the optimizer may.
    Opaque,
    Unsupported,
}

impl Builtin {
    pub fn of(module: &Module, id: GlobalId) -> Option<Self> {
        let global = module.global(id);
        let name = str::from_utf8(module.strings.get(global.name)).ok()?;
        let Some(name) = name.strip_prefix("llvm.") else {
            return Library::of(module, global, name).map(Self::Library);
        };
        let is = |stems: &[&str]| {
            stems
                .iter()
                .any(|stem| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let triple = module.strings.lossy(module.triple);
        let has_known_va_list = triple.starts_with("x86_64") && !triple.contains("windows");
        let own = module.attrs.of_function(global.attrs);
        Some(match module.intrinsic(id) {
            Intrinsic::Trap => return None,
            Intrinsic::StackRestore | Intrinsic::Expect | Intrinsic::ExpectWithProbability => Self::Transparent,
            Intrinsic::ObjectSize => Self::Opaque,
            Intrinsic::StackSave => Self::StackSave,
            Intrinsic::LocalEscape | Intrinsic::NoAliasScopeDecl => Self::Unsupported,
            Intrinsic::Other if is(&["memcpy.inline"]) => Self::Intrinsic(Intrinsic::Memcpy),
            Intrinsic::Other if is(&["memset.inline"]) => Self::Intrinsic(Intrinsic::Memset),
            Intrinsic::Other
                if is(&[
                    "prefetch",
                    "va_end",
                    "donothing",
                    "sideeffect",
                    "pseudoprobe",
                    "fake.use",
                    "invariant.end",
                ]) =>
            {
                Self::Transparent
            }
            Intrinsic::Other if is(&["threadlocal.address", "launder.invariant.group", "strip.invariant.group"]) => {
                Self::Transparent
            }
            Intrinsic::Other if is(&["is.fpclass"]) => Self::IsFpClass,
            Intrinsic::Other if is(&["experimental.cttz.elts"]) => Self::FirstActiveLane,
            Intrinsic::Other if is(&["ptrmask"]) => Self::PtrMask,
            Intrinsic::Other if is(&["eh.typeid.for"]) => Self::TypeIdFor,
            Intrinsic::Other if is(&["vector.reverse"]) => Self::Reverse,
            Intrinsic::Other if is(&["va_start"]) && has_known_va_list => Self::VaStart,
            Intrinsic::Other if is(&["va_copy"]) && has_known_va_list => Self::VaCopy,
            Intrinsic::Other if let Some(known) = name.strip_prefix("x86.").and_then(x86::Instruction::named) => {
                Self::X86(known)
            }
            Intrinsic::Other if module.attrs.has(own, AttrKind::NoReturn) => return None,
            Intrinsic::Other => match Library::math(name.split('.').next()?) {
                Some(function) => Self::Library(function),
                None if Contract::new(module, global.attrs, 0).traits.effects == MemoryEffects::NONE => Self::Opaque,
                None => Self::Unsupported,
            },
            known => Self::Intrinsic(known),
        })
    }

    /// Whether it is an allocator's function, whose calls may be removed even if the module defines it.
    pub fn manages_memory(&self) -> bool {
        matches!(self, Self::Library(Library::Allocate { .. } | Library::Free))
    }
}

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
