//! The C library: which declarations are its functions, and `inferattrs`, which states what each of them does.

mod contents;
pub mod errno;
pub mod fold;
pub mod guard;
pub mod heap;
pub mod identities;
pub mod literals;
pub mod math;
mod memory;
mod output;
mod strings;

use irmill_ir::{
    Attr, AttrKind, AttrList, AttrSet, Captures, Func, Global, GlobalId, GlobalKind, MemoryEffects, Module,
};
use irmill_ir::{TypeId, Value};

use crate::Context;
use crate::edit::Builder;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Does {
    /// It only computes.
    Nothing,
    /// It computes, and may set `errno`.
    Math,
    ReadsArguments,
    UsesArguments,
    /// It returns new memory, or null with `errno` set.
    Allocates,
    Frees,
    /// Anything but unwind.
    Anything,
}

/// A function's type and what it does. The type is a letter for the result, and then one for each parameter:
///
/// | Letter | Stands for |
/// |---|---|
/// | `v`, `i`, `z`, `f`, `e` | `void`, `int`, `size_t`, a float, x86's `long double` |
/// | `p` | any pointer |
/// | `r`, `w`, `m` | a pointer that is not kept, and is read, written, or both |
/// | `R`, `W` | a pointer that is read or written, and that the result may point into |
/// | `.` | more arguments |
fn describe(name: &[u8]) -> Option<(&'static str, Does)> {
    use Does::*;
    Some(match name {
        b"strlen" => ("zr", ReadsArguments),
        b"strnlen" => ("zrz", ReadsArguments),
        b"strcmp" => ("irr", ReadsArguments),
        b"strncmp" | b"memcmp" | b"bcmp" => ("irrz", ReadsArguments),
        b"strspn" | b"strcspn" => ("zrr", ReadsArguments),
        b"strchr" | b"strrchr" => ("pRi", ReadsArguments),
        b"memchr" | b"memrchr" => ("pRiz", ReadsArguments),
        b"strstr" | b"strpbrk" => ("pRr", ReadsArguments),
        b"strcpy" | b"stpcpy" => ("pWr", UsesArguments),
        b"strncpy" | b"stpncpy" | b"memcpy" | b"memmove" | b"mempcpy" => ("pWrz", UsesArguments),
        b"memset" => ("pWiz", UsesArguments),
        b"bcopy" => ("vrwz", UsesArguments),
        b"bzero" => ("vwz", UsesArguments),
        b"strcat" => ("ppr", UsesArguments),
        b"strncat" => ("pprz", UsesArguments),
        b"__strcpy_chk" | b"__stpcpy_chk" => ("pWrz", Anything),
        b"__strcat_chk" => ("pprz", Anything),
        b"__memcpy_chk" | b"__memmove_chk" | b"__mempcpy_chk" | b"__strncpy_chk" => ("pWrzz", Anything),
        b"__memset_chk" => ("pWizz", Anything),
        b"malloc" => ("pz", Allocates),
        b"calloc" | b"aligned_alloc" => ("pzz", Allocates),
        b"strdup" => ("pr", Allocates),
        b"strndup" => ("prz", Allocates),
        b"realloc" => ("pmz", Allocates),
        b"free" => ("vm", Frees),
        b"abs" | b"ffs" | b"isdigit" | b"isascii" | b"toascii" => ("ii", Nothing),
        b"labs" | b"llabs" => ("zz", Nothing),
        b"ffsl" | b"ffsll" => ("iz", Nothing),
        b"strtol" | b"strtoul" => ("zRwi", Anything),
        b"strtod" | b"strtof" => ("fRw", Anything),
        b"atoi" => ("ir", Anything),
        b"atol" | b"atoll" => ("zr", Anything),
        b"atof" => ("fr", Anything),
        b"sprintf" => ("iwr.", Anything),
        b"snprintf" => ("iwzr.", Anything),
        b"printf" => ("ir.", Anything),
        b"fprintf" => ("imr.", Anything),
        b"puts" => ("ir", Anything),
        b"putchar" => ("ii", Anything),
        b"fputs" => ("irm", Anything),
        b"fputc" => ("iim", Anything),
        b"fwrite" => ("zrzzm", Anything),
        b"frexp" | b"frexpf" | b"modf" | b"modff" => ("ffw", UsesArguments),
        b"ldexp" | b"ldexpf" => ("ffi", Math),
        b"logl" => ("ee", Math),
        _ => match name.strip_suffix(b"f").unwrap_or(name) {
            b"sqrt" | b"cbrt" | b"exp" | b"exp2" | b"expm1" | b"log" | b"log2" | b"log10" | b"log1p" | b"sin"
            | b"cos" | b"tan" | b"asin" | b"acos" | b"atan" | b"sinh" | b"cosh" | b"tanh" => ("ff", Math),
            b"pow" | b"fmod" | b"atan2" | b"hypot" => ("fff", Math),
            b"copysign" | b"fmin" | b"fmax" => ("fff", Nothing),
            stem if math::is_exact(stem) => ("ff", Nothing),
            _ => return None,
        },
    })
}

/// Whether `-fno-builtin`, for all functions or for this one, was given where these attributes were made.
pub fn is_switched_off(module: &Module, attrs: AttrSet, name: &[u8]) -> bool {
    let strings = module.attrs.set(attrs).iter().filter(|attr| attr.kind() == AttrKind::String);
    let mut keys = strings.map(|attr| module.strings.get(attr.strings()[0]));
    module.attrs.has(attrs, AttrKind::NoBuiltin)
        || keys.any(|key| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name))
}

fn float_type(name: &[u8]) -> TypeId {
    if name.ends_with(b"f") && !matches!(name, b"modf" | b"atof") { TypeId::FLOAT } else { TypeId::DOUBLE }
}

/// What `describe` says of a declaration that has the name and the type of a library function.
fn recognize(module: &Module, id: GlobalId) -> Option<(&'static str, Does)> {
    let (global, types) = (module.global(id), &module.types);
    let name = (!module.has_body(id) && global.calling_convention == 0).then(|| module.strings.get(global.name))?;
    let (letters, does) = describe(name)?;
    let (ret, params, is_variadic) = types.signature(global.value_type)?;
    let suits = |(letter, &ty): (char, &TypeId)| match letter {
        'v' => ty == TypeId::VOID,
        'i' => ty == TypeId::I32,
        'z' => types.int_width(ty) == Some(types.index_bits(TypeId::PTR)),
        'f' => ty == float_type(name),
        'e' => ty == TypeId::X86_FP80,
        _ => ty == TypeId::PTR,
    };
    let fixed = letters.trim_end_matches('.');
    let has_type = (fixed.len(), letters != fixed) == (1 + params.len(), is_variadic)
        && fixed.chars().zip([ret].iter().chain(params)).all(suits);
    (has_type && !is_switched_off(module, module.attrs.of_function(global.attrs), name)).then_some((fixed, does))
}

pub fn has_known_name(module: &Module, id: GlobalId) -> bool {
    let name = module.strings.get(module.global(id).name);
    // Most functions for `long double` are not described.
    describe(name).or_else(|| describe(name.strip_suffix(b"l")?)).is_some()
}

pub fn is_library_function(module: &Module, id: GlobalId) -> bool {
    recognize(module, id).is_some()
}

pub fn describe_declarations(module: &mut Module, cx: &mut Context) {
    let known = module.globals_of(GlobalKind::Function).filter_map(|id| Some((id, recognize(module, id)?)));
    for (id, (letters, does)) in known.collect::<Vec<_>>() {
        let before = module.global(id).attrs;
        module.global_mut(id).attrs = described(module, before, letters, does);
        cx.count_many("declarations", usize::from(module.global(id).attrs != before));
    }
}

fn described(module: &mut Module, list: AttrList, letters: &str, does: Does) -> AttrList {
    module.attrs.edit_list(list, AttrList::FIRST_PARAM + letters.len() - 1, |position, attrs| match position {
        AttrList::FUNCTION => describe_function(attrs, letters, does),
        AttrList::RESULT => attrs.extend((does == Does::Allocates).then_some(Attr::flag(AttrKind::NoAlias))),
        _ => letters
            .chars()
            .nth(1 + position - AttrList::FIRST_PARAM)
            .into_iter()
            .for_each(|letter| describe_parameter(attrs, letter)),
    })
}

/// Finds or declares a function of the library, which takes no `long double` and no variable arguments. `None` if this
/// function may not be given a call of it, or if the module has something else of that name.
pub fn declare(func: &mut Func, name: &str) -> Option<GlobalId> {
    let own = func.module.attrs.of_function(func.global().attrs);
    if is_switched_off(func.module, own, name.as_bytes()) || !is_on_target(func.module, name) {
        return None;
    }
    let module = &mut *func.module;
    // Declarations mostly come last.
    if let Some(&id) = module.order.iter().rfind(|&&id| module.strings.get(module.global(id).name) == name.as_bytes()) {
        return recognize(module, id).filter(|_| module.global(id).kind == GlobalKind::Function).and(Some(id));
    }
    let ((letters, does), size) = (describe(name.as_bytes())?, module.types.int(module.types.index_bits(TypeId::PTR)));
    let type_of = |letter| match letter {
        'v' => TypeId::VOID,
        'i' => TypeId::I32,
        'z' => size,
        'f' => float_type(name.as_bytes()),
        _ => TypeId::PTR,
    };
    let types: Vec<TypeId> = letters.chars().map(type_of).collect();
    let (function_type, attrs) =
        (module.types.function(types[0], &types[1..]), described(module, AttrList::EMPTY, letters, does));
    let (name, ty) = (module.strings.add(name.as_bytes()), module.types.ptr(module.types.layout().program_space));
    Some(module.add_global(Global { attrs, ty, ..Global::new(GlobalKind::Function, name, function_type) }))
}

/// Whether the target has the function, and an `int` of 32 bits that needs no attribute to be passed.
fn is_on_target(module: &Module, name: &str) -> bool {
    let triple = module.strings.lossy(module.triple);
    let is_usual = ["x86_64", "i386", "i586", "i686", "aarch64", "arm64"].iter().any(|start| triple.starts_with(start));
    match name {
        // Android has none.
        "bcmp" => is_usual && (triple.contains("linux-gnu") || triple.contains("linux-musl")),
        _ => is_usual || triple.is_empty(),
    }
}

/// See [`declare`].
pub fn call(builder: &mut Builder, name: &str, args: &[Value]) -> Option<Value> {
    let callee = declare(builder.func, name)?;
    let function_type = builder.func.module.global(callee).value_type;
    Some(builder.call_function(callee, function_type, args).into())
}

fn describe_function(attrs: &mut Vec<Attr>, letters: &str, does: Does) {
    let errno = MemoryEffects::ERRNO.and(MemoryEffects::WRITE);
    let arguments = if letters.contains(['r', 'm']) { MemoryEffects::ARGUMENTS } else { MemoryEffects::NONE };
    let effects = match does {
        Does::Nothing => MemoryEffects::NONE,
        Does::Math => errno,
        Does::ReadsArguments => MemoryEffects::ARGUMENTS.and(MemoryEffects::READ),
        Does::UsesArguments => MemoryEffects::ARGUMENTS,
        Does::Allocates => MemoryEffects::INACCESSIBLE.or(errno).or(arguments),
        Does::Frees => MemoryEffects::INACCESSIBLE.or(arguments),
        Does::Anything => return attrs.push(Attr::flag(AttrKind::NoUnwind)),
    };
    let stated = attrs.iter().find(|attr| attr.kind() == AttrKind::Memory).map_or(u64::MAX, |attr| attr.int());
    attrs.push(Attr::with_int(AttrKind::Memory, u64::from(effects.0) & stated));
    attrs.extend([AttrKind::NoUnwind, AttrKind::WillReturn].map(Attr::flag));
}

fn describe_parameter(attrs: &mut Vec<Attr>, letter: char) {
    let is_settled = |attr: &Attr| {
        matches!(attr.kind(), AttrKind::ReadNone | AttrKind::ReadOnly | AttrKind::WriteOnly | AttrKind::Writable)
    };
    match letter {
        _ if attrs.iter().any(is_settled) => {}
        'r' | 'R' => attrs.push(Attr::flag(AttrKind::ReadOnly)),
        'w' | 'W' => attrs.push(Attr::flag(AttrKind::WriteOnly)),
        _ => {}
    }
    attrs.extend(
        matches!(letter, 'r' | 'w' | 'm').then_some(Attr::with_int(AttrKind::Captures, Captures::NONE.as_int())),
    );
}
