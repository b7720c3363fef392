//! Keywords that the parser and the printer share, and that the IR holds only as numbers.

use irmill_ir::Opcode;

/// Names for numbers.
pub struct Spellings {
    pub prefix: &'static str,
    pub entries: &'static [(&'static str, u32)],
}

impl Spellings {
    pub fn number(&self, word: &[u8]) -> Option<u32> {
        let name = word.strip_prefix(self.prefix.as_bytes())?;
        self.entries.iter().find(|entry| entry.0.as_bytes() == name).map(|entry| entry.1)
    }

    /// Without the prefix.
    pub fn name(&self, number: u64) -> Option<&'static str> {
        self.entries.iter().find(|entry| u64::from(entry.1) == number).map(|entry| entry.0)
    }

    /// Takes the named sets of bits out of `bits`, in the table's order.
    pub fn split(&self, bits: &mut u64) -> impl Iterator<Item = &'static str> {
        self.entries.iter().filter_map(move |&(name, set)| {
            let set = u64::from(set);
            (set != 0 && *bits & set == set).then(|| {
                *bits &= !set;
                name
            })
        })
    }
}

macro_rules! spellings {
    ($table:ident $prefix:literal $($name:ident = $number:literal)*) => {
        pub static $table: Spellings = Spellings { prefix: $prefix, entries: &[$((stringify!($name), $number)),*] };
    };
}
pub(crate) use spellings;

spellings! {
    CALLING_CONVENTIONS ""
    ccc=0 fastcc=8 coldcc=9 ghccc=10 anyregcc=13 preserve_mostcc=14 preserve_allcc=15 swiftcc=16 cxx_fast_tlscc=17
    tailcc=18 cfguard_checkcc=19 swifttailcc=20 preserve_nonecc=21 x86_stdcallcc=64 x86_fastcallcc=65 arm_apcscc=66
    arm_aapcscc=67 arm_aapcs_vfpcc=68 msp430_intrcc=69 x86_thiscallcc=70 ptx_kernel=71 ptx_device=72 spir_func=75
    spir_kernel=76 intel_ocl_bicc=77 x86_64_sysvcc=78 win64cc=79 x86_vectorcallcc=80 hhvmcc=81 hhvm_ccc=82
    x86_intrcc=83 avr_intrcc=84 avr_signalcc=85 amdgpu_vs=87 amdgpu_gs=88 amdgpu_ps=89 amdgpu_cs=90 amdgpu_kernel=91
    x86_regcallcc=92 amdgpu_hs=93 amdgpu_ls=95 amdgpu_es=96 aarch64_vector_pcs=97 aarch64_sve_vector_pcs=98
    amdgpu_gfx=100 aarch64_sme_preservemost_from_x0=102 aarch64_sme_preservemost_from_x2=103 amdgpu_cs_chain=104
    amdgpu_cs_chain_preserve=105 m68k_rtdcc=106 graalcc=107 riscv_vector_cc=110 aarch64_sme_preservemost_from_x1=111
    amdgpu_gfx_whole_wave=124 cheriot_compartmentcallcc=125 cheriot_compartmentcalleecc=126 cheriot_librarycallcc=127
}

/// The conventions `riscv_vls_cc(32)` to `riscv_vls_cc(65536)`, one for each power of two.
pub const RISCV_VLS: std::ops::RangeInclusive<u16> = 112..=123;

spellings! { CODE_MODELS "" tiny=1 small=2 kernel=3 medium=4 large=5 }
spellings! { MEMORY_ACCESSES "" none=0 read=1 write=2 readwrite=3 }
// Each with the position of its two bits.
spellings! { MEMORY_LOCATIONS "" argmem=0 inaccessiblemem=2 errnomem=4 target_mem0=8 target_mem1=10 }
spellings! { CAPTURES "" none=0 address=3 address_is_null=1 provenance=12 read_provenance=4 }
spellings! { ALLOC_KINDS "" alloc=1 realloc=2 free=4 uninitialized=8 zeroed=16 aligned=32 }
spellings! {
    FLOAT_CLASSES ""
    all=0x3ff nan=3 snan=1 qnan=2 inf=0x204 ninf=4 pinf=0x200 zero=0x60 nzero=0x20 pzero=0x40 sub=0x90 nsub=0x10
    psub=0x80 norm=0x108 nnorm=8 pnorm=0x100
}

/// Whether an alias's target that is an expression with this opcode is written without its type.
pub fn is_untyped_target(op: Opcode) -> bool {
    matches!(op, Opcode::BitCast | Opcode::Gep | Opcode::AddrSpaceCast | Opcode::IntToPtr)
}
