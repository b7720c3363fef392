//! The parts of a `target datalayout` string that decide sizes, alignments and byte order.

#[derive(Debug, thiserror::Error)]
#[error("invalid data layout component `{0}`")]
pub struct LayoutError(String);

#[derive(Clone, Copy, Debug)]
pub(crate) struct PointerLayout {
    space: u32,
    pub bits: u32,
    pub align: u64,
    pub index_bits: u32,
}

/// The ABI and preferred alignment, in bytes, of a type with this many bits.
#[derive(Clone, Copy, Debug)]
struct Alignment {
    bits: u32,
    abi: u64,
    preferred: u64,
}

#[derive(Clone, Debug)]
pub struct DataLayout {
    pub big_endian: bool,
    pub alloca_space: u32,
    pub program_space: u32,
    pub globals_space: u32,
    /// The integer widths that the processor has registers for.
    pub native_ints: Vec<u32>,
    non_integral: Vec<u32>,
    pointers: Vec<PointerLayout>,
    ints: Vec<Alignment>,
    floats: Vec<Alignment>,
    vectors: Vec<Alignment>,
    pub(crate) aggregate_align: u64,
    pub(crate) aggregate_preferred: u64,
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |bits: u32| Alignment { bits, abi: u64::from(bits / 8), preferred: u64::from(bits / 8) };
        Self {
            big_endian: false,
            alloca_space: 0,
            program_space: 0,
            globals_space: 0,
            native_ints: Vec::new(),
            non_integral: Vec::new(),
            pointers: vec![PointerLayout { space: 0, bits: 64, align: 8, index_bits: 64 }],
            ints: vec![natural(8), natural(16), natural(32), Alignment { abi: 4, ..natural(64) }],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate_align: 1,
            aggregate_preferred: 8,
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self, LayoutError> {
        let mut layout = Self::default();
        for component in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(component).ok_or_else(|| LayoutError(component.to_owned()))?;
        }
        layout.ints.sort_by_key(|entry| entry.bits);
        Ok(layout)
    }

    fn apply(&mut self, component: &str) -> Option<()> {
        if component.starts_with("m:") || component.starts_with('F') {
            return Some(());
        }
        let digits = component.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        let key = &component[..component.len() - digits.len()];
        // A pointer's address space may carry a name in parentheses.
        let number = |text: &str| match text.split('(').next()? {
            "" => Some(0),
            text => text.parse::<u32>().ok().filter(|&number| number < 1 << 24),
        };
        let numbers = digits.split(':').map(number).collect::<Option<Vec<u32>>>()?;
        let bytes = |bits: u32| (bits.is_power_of_two() && bits >= 8).then_some(u64::from(bits / 8));
        match (key, numbers.as_slice()) {
            ("e" | "E", _) => self.big_endian = key == "E",
            ("S" | "s", _) => {}
            ("A", &[space]) => self.alloca_space = space,
            ("P", &[space]) => self.program_space = space,
            ("G", &[space]) => self.globals_space = space,
            ("n", _) => self.native_ints = numbers,
            ("ni", [_, spaces @ ..]) => self.non_integral.extend(spaces),
            ("a", &[_, abi, ref rest @ ..]) => {
                self.aggregate_align = bytes(abi.max(8))?;
                self.aggregate_preferred = bytes((*rest.first().unwrap_or(&abi)).max(8))?;
            }
            ("i" | "f" | "v", &[bits @ (1..), abi, ref rest @ ..]) => {
                let entry = Alignment { bits, abi: bytes(abi)?, preferred: bytes(*rest.first().unwrap_or(&abi))? };
                let table = match key {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.retain(|other| other.bits != bits);
                table.push(entry);
            }
            ("p" | "pu" | "pe" | "pue" | "peu", &[space, bits @ (1..), abi, ref rest @ ..]) => {
                let index_bits = rest.get(1).copied().unwrap_or(bits);
                if key != "p" {
                    self.non_integral.push(space);
                }
                let entry = PointerLayout { space, bits, align: bytes(abi)?, index_bits };
                (1..=bits).contains(&index_bits).then(|| self.pointers.push(entry))?;
            }
            _ => return None,
        }
        Some(())
    }

    pub(crate) fn pointer(&self, space: u32) -> PointerLayout {
        let latest = |space: u32| self.pointers.iter().rfind(|entry| entry.space == space);
        *latest(space).or_else(|| latest(0)).expect("address space 0 has a default")
    }

    /// Whether pointers of this address space can go to integers and back.
    pub fn is_integral(&self, space: u32) -> bool {
        !self.non_integral.contains(&space)
    }

    /// The ABI and the preferred alignment. An unlisted width takes those of the next wider one, or of the widest.
    pub(crate) fn int_align(&self, bits: u32) -> [u64; 2] {
        let entry = self.ints.iter().find(|entry| entry.bits >= bits).or(self.ints.last());
        entry.map_or([1, 1], |entry| [entry.abi, entry.preferred])
    }

    pub(crate) fn float_align(&self, bits: u64) -> [u64; 2] {
        listed_or_natural(&self.floats, bits)
    }

    pub(crate) fn vector_align(&self, bits: u64) -> [u64; 2] {
        listed_or_natural(&self.vectors, bits)
    }
}

fn listed_or_natural(table: &[Alignment], bits: u64) -> [u64; 2] {
    let listed = table.iter().find(|entry| u64::from(entry.bits) == bits);
    listed.map_or([bits.div_ceil(8).next_power_of_two(); 2], |entry| [entry.abi, entry.preferred])
}
