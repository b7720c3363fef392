//! Instructions whose rules depend on their surroundings: terminators, phis, calls and exception-handling pads.

use super::attrs::check_attrs;
use super::body::Verifier;
use super::operations::OPERAND_COUNT;
use super::{Check, intrinsics, require};
use crate::{Block, Body, Const, Flags, Inst, Intrinsic, Opcode, TailKind, Type, TypeId, Types, Value};

/// The predecessors of each block, once for each edge. A body under test may have no use lists to give them.
pub struct Edges {
    /// By block, where its predecessors start in `sources`; then the end.
    starts: Vec<u32>,
    sources: Vec<Block>,
}

impl Edges {
    fn new(body: &Body) -> Self {
        let edges = || body.blocks().flat_map(|from| body.successors(from).map(move |to| (from, to)));
        let (mut starts, mut total) = (vec![0; body.block_rows() + 1], 0);
        edges().for_each(|(_, to)| starts[to.index()] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut sources = vec![Block(0); total as usize];
        edges().for_each(|(from, to)| {
            starts[to.index()] -= 1;
            sources[starts[to.index()] as usize] = from;
        });
        Self { starts, sources }
    }

    fn to(&self, block: Block) -> &[Block] {
        &self.sources[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

impl Verifier<'_> {
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.edges.get_or_init(|| Edges::new(self.body)).to(block)
    }

    fn follows_only_phis(&self, inst: Inst) -> bool {
        self.body.previous(inst).is_none_or(|previous| self.body.op(previous) == Opcode::Phi)
    }

    pub fn check_phi(&mut self, block: Block, phi: Inst) -> Check {
        const UNMATCHED: &str = "a phi must have one entry for each edge into its block";
        let (body, ty) = (self.body, self.body.head(phi).ty);
        require(self.follows_only_phis(phi), "phis must come first in their block")?;
        require(!matches!(ty, TypeId::TOKEN | TypeId::VOID), "a phi cannot have this type")?;
        let is_typed = self.scratch.types.chunks(2).all(|pair| pair == [ty, TypeId::LABEL]);
        require(is_typed, "each entry must be a value of the phi's type and a block")?;
        let sources = self.edges.get_or_init(|| Edges::new(body)).to(block);
        require(body.operands(phi).len() == 2 * sources.len(), UNMATCHED)?;
        let entries = &mut self.scratch.entries;
        entries.resize(entries.len().max(body.block_rows()), (0, Value::NONE));
        for source in sources {
            entries[source.index()] = (entries[source.index()].0 + 1, Value::NONE);
        }
        for pair in body.operands(phi).chunks(2) {
            let source = pair[1].as_block().ok_or(UNMATCHED)?;
            let (open, value) = entries.get_mut(source.index()).filter(|entry| entry.0 > 0).ok_or(UNMATCHED)?;
            require(value.is_none() || *value == pair[0], "the entries for one block must have one value")?;
            (*open, *value) = (*open - 1, pair[0]);
        }
        let is_available = |(value, source): (Value, Block)| {
            value.as_inst().is_none_or(|def| self.is_available_on_edge(def, source, block))
        };
        require(body.incoming(phi).all(is_available), "an entry's value is not defined on every path along its edge")
    }

    pub fn check_call(&mut self, inst: Inst) -> Check {
        let (body, module, head) = (self.body, self.module, self.body.head(inst));
        let signature = module.signature(head.signature());
        let (ret, params, variadic) =
            module.types.signature(signature.function_type).ok_or("it needs a function type")?;
        let targets = body.operands(inst).iter().rev().take_while(|operand| operand.as_block().is_some()).count();
        let bundled: usize = signature.bundles.iter().map(|bundle| bundle.len as usize).sum();
        let values = &self.scratch.types[..self.scratch.types.len() - targets];
        let expected_targets = match head.op {
            Opcode::Call => 0,
            Opcode::Invoke => 2,
            _ => targets.max(1),
        };
        require(targets == expected_targets && !values.contains(&TypeId::LABEL), "it has a label in the wrong place")?;
        let [callee, args @ ..] = &values[..values.len().saturating_sub(bundled)] else { return Err(OPERAND_COUNT) };
        require(module.types.is_ptr(*callee), "the callee must be a pointer")?;
        require(head.ty == ret, "the result must have the function type's result type")?;
        let count_suits = args.len() == params.len() || variadic && args.len() > params.len();
        require(count_suits, "the number of arguments does not match the function type")?;
        let suits = |(&arg, &param): (&TypeId, &TypeId)| arg == param || param == TypeId::METADATA;
        require(args.iter().zip(params).all(suits), "an argument does not have its parameter's type")?;
        require(!args[params.len()..].contains(&TypeId::METADATA), "a variadic argument cannot be metadata")?;

        let sound = &mut self.scratch.sound_signatures;
        sound.resize(module.signature_count(), false);
        if variadic || !std::mem::replace(&mut sound[head.signature().index()], true) {
            check_attrs(module, signature.attrs, ret, args)?;
        }
        let callee = body.operand(inst, 0);
        if let Some(id) = callee.as_global().filter(|&id| module.intrinsic(id) != Intrinsic::None) {
            require(
                module.global(id).value_type == signature.function_type,
                "an intrinsic must be called with its own type",
            )?;
            self.check_intrinsic_arguments(module.intrinsic(id), &body.operands(inst)[1..=args.len()])?;
        } else if let Some(Const::InlineAsm(asm)) = module.constant(callee) {
            require(asm.function_type == signature.function_type, "inline assembly must be called with its own type")?;
            check_constraints(module.strings.get(asm.constraints), &module.types, ret, params.len())?;
        }
        if head.op == Opcode::Call && head.tail() == TailKind::MustTail { self.check_must_tail(inst) } else { Ok(()) }
    }

    fn check_intrinsic_arguments(&self, intrinsic: Intrinsic, args: &[Value]) -> Check {
        if intrinsic.is_lifetime() {
            let is_slot = |&arg: &Value| self.body.op_of(arg) == Opcode::Alloca || self.module.is_poison(arg);
            return require(args.iter().all(is_slot), "a lifetime marker takes an `alloca` or `poison`");
        }
        let mut immediates = args.iter().skip(intrinsics::first_immediate(intrinsic).unwrap_or(args.len()));
        require(immediates.all(|&arg| self.module.scalar_bits(arg).is_some()), "an `immarg` argument must be a number")
    }

    fn check_must_tail(&self, call: Inst) -> Check {
        let body = self.body;
        let last = body.next(call).filter(|&next| body.op(next) == Opcode::BitCast).unwrap_or(call);
        let returns = body.next(last).filter(|&next| body.op(next) == Opcode::Ret).is_some_and(|ret| {
            body.operands(ret).iter().all(|&value| value == last.into() || self.module.is_undef_or_poison(value))
        });
        require(returns, "a `musttail` call must be followed by a `ret` of its result")
    }

    pub fn check_terminator(&mut self, block: Block, inst: Inst) -> Check {
        use TypeId as T;
        let (body, types, head) = (self.body, &self.module.types, self.body.head(inst));
        require(body.next(inst).is_none(), "a terminator must end its block")?;
        require(head.ty == T::VOID || head.op.is_call() || head.op.is_pad(), "a terminator yields nothing")?;
        let all_labels = |rest: &[TypeId]| rest.iter().all(|&ty| ty == T::LABEL);
        let from = || body.op_of(body.operand(inst, 0));
        match (head.op, &self.scratch.types[..]) {
            (Opcode::Ret, returned) => {
                let ret = types.parts(self.module.global(body.id()).value_type)[0];
                require(
                    returned == [ret] || returned.is_empty() && ret == T::VOID,
                    "it must return the function's result type",
                )?;
            }
            (Opcode::Br, [T::LABEL]) | (Opcode::Unreachable, []) => {}
            (Opcode::CondBr, &[condition, T::LABEL, T::LABEL]) => {
                require(condition == T::I1, "the condition must be an `i1`")?
            }
            (Opcode::Switch, &[value, T::LABEL, ref cases @ ..]) => {
                let is_typed = types.is_int(value) && cases.chunks(2).all(|case| case == [value, T::LABEL]);
                require(is_typed, "the value and the cases must be integers of one type")?;
                self.check_cases(inst)?;
            }
            (Opcode::IndirectBr, [address, rest @ ..]) if all_labels(rest) => {
                require(types.is_ptr(*address), "the address must be a pointer")?
            }
            (Opcode::Invoke | Opcode::CallBr, _) => self.check_call(inst)?,
            (Opcode::Resume, &[value]) if value != T::LABEL => self.check_personality()?,
            (Opcode::CatchSwitch, [_, T::LABEL, rest @ ..]) if all_labels(rest) => self.check_pad(block, inst)?,
            (Opcode::CatchRet, [_, T::LABEL]) => require(from() == Opcode::CatchPad, "it must leave a `catchpad`")?,
            (Opcode::CleanupRet, [_] | [_, T::LABEL]) => {
                require(from() == Opcode::CleanupPad, "it must leave a `cleanuppad`")?
            }
            _ => return Err("the operands do not suit this terminator"),
        }
        self.check_unwind_target(inst)
    }

    fn check_cases(&mut self, switch: Inst) -> Check {
        let seen = self.scratch.word_set(self.body.operands(switch).len());
        let mut cases = self.body.operands(switch).iter().step_by(2).skip(1);
        cases.try_for_each(|&case| {
            let is_number = matches!(self.module.constant(case), Some(Const::Int(_) | Const::WideInt(_)));
            require(is_number, "a case must be a constant integer")?;
            require(seen.insert(case.0), "two cases have the same value")
        })
    }

    fn unwind_target(&self, terminator: Inst) -> Option<Block> {
        let head = self.body.head(terminator);
        let unwinds =
            matches!(head.op, Opcode::Invoke | Opcode::CleanupRet) || head.flags.contains(Flags::UNWINDS_TO_BLOCK);
        self.body.operands(terminator).last().filter(|_| unwinds)?.as_block()
    }

    /// The first instruction that is not a phi.
    fn leader(&self, block: Block) -> Opcode {
        self.body.op(self.body.first_non_phi(block))
    }

    fn check_unwind_target(&self, terminator: Inst) -> Check {
        let (op, unwind) = (self.body.op(terminator), self.unwind_target(terminator));
        let can_receive = |pad: Opcode| match pad {
            Opcode::LandingPad => op == Opcode::Invoke,
            _ => matches!(pad, Opcode::CleanupPad | Opcode::CatchSwitch),
        };
        require(
            unwind.is_none_or(|block| can_receive(self.leader(block))),
            "the unwind target must start with a suitable pad",
        )?;
        let mut handlers = self.body.successors(self.body.block_of(terminator)).filter(|&block| Some(block) != unwind);
        let has_handlers = op != Opcode::CatchSwitch || handlers.all(|block| self.leader(block) == Opcode::CatchPad);
        require(has_handlers, "each handler must start with a `catchpad`")
    }

    fn check_personality(&self) -> Check {
        require(!self.module.global(self.body.id()).personality.is_none(), "its function needs a personality")
    }

    pub fn check_pad(&self, block: Block, pad: Inst) -> Check {
        let (body, head) = (self.body, self.body.head(pad));
        self.check_personality()?;
        require(self.follows_only_phis(pad) && block != body.entry(), "a pad must start a block other than the entry")?;
        let operands = body.operands(pad);
        if head.op == Opcode::LandingPad {
            require(head.flags.contains(Flags::CLEANUP) || !operands.is_empty(), "it needs a clause or `cleanup`")?;
            require(operands.iter().all(|clause| clause.is_const()), "the clauses must be constants")?;
        } else {
            let &parent = operands.first().ok_or(OPERAND_COUNT)?;
            let has_parent = match body.op_of(parent) {
                Opcode::CatchSwitch => head.op == Opcode::CatchPad,
                Opcode::CatchPad | Opcode::CleanupPad => head.op != Opcode::CatchPad,
                _ => head.op != Opcode::CatchPad && self.module.is_zero(parent),
            };
            require(has_parent && head.ty == TypeId::TOKEN, "this pad cannot lie within that parent")?;
            require(!self.scratch.types.contains(&TypeId::METADATA), "the argument of a pad cannot be metadata")?;
            let has_labels = self.scratch.types.contains(&TypeId::LABEL);
            require(has_labels == (head.op == Opcode::CatchSwitch), "it has a label in the wrong place")?;
        }
        let may_enter = |&source: &Block| {
            let terminator = body.terminator(source);
            match head.op {
                Opcode::CatchPad => operands[0] == terminator.into(),
                _ => {
                    self.unwind_target(terminator) == Some(block)
                        && body.successors(source).filter(|&target| target == block).count() == 1
                }
            }
        };
        require(self.predecessors(block).iter().all(may_enter), "a pad can be reached only by unwinding")
    }
}

/// The constraints of inline assembly must account for its results and arguments.
fn check_constraints(constraints: &[u8], types: &Types, ret: TypeId, args: usize) -> Check {
    let (mut outputs, mut inputs) = (0, 0);
    for constraint in constraints.split(|&byte| byte == b',') {
        match constraint {
            [] | [b'~' | b'!', ..] => {}
            [b'=', second, ..] if *second != b'*' => outputs += 1,
            _ => inputs += 1,
        }
    }
    let results = match types.get(ret) {
        Type::Struct { fields, .. } => fields.len(),
        _ => usize::from(ret != TypeId::VOID),
    };
    require((outputs, inputs) == (results, args), "the constraints do not match the results and arguments")
}
