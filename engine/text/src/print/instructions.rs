//! Instructions, from the opcode to just before the attachments.

use irmill_ir::{AttrList, Flags, Head, Opcode, Ordering, TailKind, TypeId, TypeKind, Value};

use super::Printer;
use super::locals::Locals;

/// What starts the further lines of an `invoke`, `callbr` or `landingpad`.
const CONTINUATION: &str = "\n          ";

impl Printer<'_> {
    /// The opcode and what follows it, as far as the head alone decides that.
    pub(super) fn opening(&mut self, head: Head) {
        if head.op == Opcode::Call {
            self.word(head.tail().name());
        }
        self.put(if head.op == Opcode::CondBr { Opcode::Br } else { head.op }.name());
        let is_access = matches!(head.op, Opcode::Load | Opcode::Store);
        self.put_if(is_access && !head.is_simple_access() && head.atomic().ordering != Ordering::NotAtomic, " atomic");
        self.flags(head);
        match head.op {
            Opcode::Load => self.put(" ").ty(head.ty).put(","),
            Opcode::Gep => self.put(" ").ty(head.element()).put(","),
            Opcode::Alloca => self.put(" ").ty(head.element()),
            Opcode::Phi | Opcode::LandingPad => self.put(" ").ty(head.ty),
            Opcode::ICmp | Opcode::FCmp => self.put(" ").put(head.predicate().keyword()),
            Opcode::AtomicRmw => self.put(" ").put(head.atomic().operation.name()),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                let (attrs, signature) = (&self.module.attrs, self.module.signature(head.signature()));
                self.calling_convention(signature.calling_convention).attrs(attrs.of_result(signature.attrs))
            }
            _ => self,
        };
    }

    /// What follows the opening.
    pub(super) fn operands(&mut self, locals: &Locals, head: Head, operands: &[Value]) -> &mut Self {
        match (head.op, operands) {
            (Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw, _) => {
                self.access(locals, head, operands)
            }
            (Opcode::Fence, _) => self.ordering(head),
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => self.call(locals, head, operands),
            (Opcode::Alloca, &[count]) => self.alloca(locals, head, count),
            (op, &[left, right]) if op.is_binary() || op.is_compare() => {
                self.put(" ").typed_value(locals, left).put(", ").value(locals, right)
            }
            (op, &[value]) if op.is_cast() => self.put(" ").typed_value(locals, value).put(" to ").ty(head.ty),
            (Opcode::VaArg, &[list]) => self.put(" ").typed_value(locals, list).put(", ").ty(head.ty),
            (Opcode::Phi, _) => self.put(" ").joined(operands.chunks(2), ", ", |printer, pair| {
                printer.put("[ ").value(locals, pair[0]).put(", ").value(locals, pair[1]).put(" ]");
            }),
            (Opcode::ExtractValue | Opcode::InsertValue, _) => {
                let (values, indices) = operands.split_at(if head.op == Opcode::InsertValue { 2 } else { 1 });
                self.put(" ").typed_values(locals, values).put(", ");
                self.joined(indices, ", ", |printer, &index| _ = printer.integer(index, false))
            }
            // A mask is never written as a splat.
            (Opcode::ShuffleVector, &[left, right, mask]) if let lanes @ [_, ..] = self.module.constant_parts(mask) => {
                let ty = self.module.constant_type(mask);
                self.put(" ").typed_values(locals, &[left, right]).put(", ").ty(ty);
                self.put(" <").typed_values(locals, lanes).put(">")
            }
            (Opcode::Ret, []) => self.put(" void"),
            (Opcode::Unreachable, _) => self,
            (Opcode::Switch, _) => {
                self.put(" ").typed_values(locals, &operands[..2]).put(" [");
                for case in operands[2..].chunks(2) {
                    self.put("\n    ").typed_values(locals, case);
                }
                self.put("\n  ]")
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.put(" ").typed_value(locals, *address).put(", [").typed_values(locals, targets).put("]")
            }
            (Opcode::LandingPad, _) => self.landing_pad(locals, head, operands),
            (Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad, [parent, rest @ ..]) => {
                let (listed, unwind) =
                    rest.split_at(rest.len() - usize::from(head.flags.contains(Flags::UNWINDS_TO_BLOCK)));
                self.put(" within ").value(locals, *parent).put(" [").typed_values(locals, listed).put("]");
                if head.op == Opcode::CatchSwitch { self.unwind_target(locals, unwind) } else { self }
            }
            (Opcode::CatchRet, &[pad, target]) => {
                self.put(" from ").value(locals, pad).put(" to ").typed_value(locals, target)
            }
            (Opcode::CleanupRet, [pad, unwind @ ..]) => {
                self.put(" from ").value(locals, *pad).unwind_target(locals, unwind)
            }
            _ => self.put(" ").typed_values(locals, operands),
        }
    }

    fn unwind_target(&mut self, locals: &Locals, target: &[Value]) -> &mut Self {
        self.put(" unwind ").put_if(target.is_empty(), "to caller").typed_values(locals, target)
    }

    #[inline]
    fn access(&mut self, locals: &Locals, head: Head, operands: &[Value]) -> &mut Self {
        self.put(" ").typed_values(locals, operands);
        if !head.is_simple_access() {
            self.ordering(head);
        }
        self.put(", align ").number(head.align().bytes())
    }

    fn ordering(&mut self, head: Head) -> &mut Self {
        let atomic = head.atomic();
        if atomic.scope != 0 {
            let name = self.module.sync_scopes[usize::from(atomic.scope)];
            self.put(" syncscope(").string(name).put(")");
        }
        for ordering in [atomic.ordering, atomic.failure].into_iter().filter(|&one| one != Ordering::NotAtomic) {
            self.put(" ").put(ordering.name());
        }
        self
    }

    fn alloca(&mut self, locals: &Locals, head: Head, count: Value) -> &mut Self {
        if count != Value::index(1) {
            self.put(", ").typed_value(locals, count);
        }
        self.put(", align ").number(head.align().bytes());
        match if head.ty == TypeId::PTR { 0 } else { self.module.types.space(head.ty) } {
            0 => self,
            space => self.put(", ").address_space(space),
        }
    }

    fn landing_pad(&mut self, locals: &Locals, head: Head, clauses: &[Value]) -> &mut Self {
        if head.flags.contains(Flags::CLEANUP) {
            self.put(CONTINUATION).put("cleanup");
        }
        for &clause in clauses {
            let is_filter = self.module.types.kind(self.module.constant_type(clause)) == TypeKind::Array;
            self.put(CONTINUATION).put(if is_filter { "filter " } else { "catch " }).typed_value(locals, clause);
        }
        self
    }

    fn call(&mut self, locals: &Locals, head: Head, operands: &[Value]) -> &mut Self {
        let (module, call) = (self.module, self.module.call(head, operands));
        let (sets, function_type) = (module.attrs.list(call.signature.attrs), call.signature.function_type);
        let (ret, params, variadic) = module.types.signature(function_type).expect("a function type");
        let set = |position: usize| sets.get(position).copied().unwrap_or_default();
        if let Some(space) = self.code_space(locals.type_of(module, call.callee)) {
            self.put(" ").address_space(space);
        }
        self.put(" ").ty(if variadic { function_type } else { ret }).put(" ").value(locals, call.callee).put("(");
        self.joined(call.args.iter().enumerate(), ", ", |printer, (index, &arg)| {
            let ty = params.get(index).copied().unwrap_or_else(|| locals.type_of(module, arg));
            printer.ty(ty).attrs(set(AttrList::FIRST_PARAM + index)).put(" ");
            if ty == TypeId::METADATA {
                printer.wrapped_value(locals, arg)
            } else {
                printer.value(locals, arg)
            };
        });
        if head.op == Opcode::Call
            && head.tail() == TailKind::MustTail
            && let Some((.., true)) = module.types.signature(module.global(locals.function).value_type)
        {
            self.put_if(!call.args.is_empty(), ", ").put("...");
        }
        self.put(")").group(set(AttrList::FUNCTION));
        if call.has_bundles() {
            let mut rest = call.bundle_operands;
            self.put(" [ ").joined(call.signature.bundles, ", ", |printer, bundle| {
                let values = rest.split_off(..bundle.len as usize).expect("a bundle's operands");
                printer.string(bundle.tag).put("(").typed_values(locals, values).put(")");
            });
            self.put(" ]");
        }
        let [normal, others @ ..] = &operands[1 + call.args.len() + call.bundle_operands.len()..] else {
            return self;
        };
        self.put(CONTINUATION).put("to ").typed_value(locals, *normal);
        if head.op == Opcode::Invoke {
            self.unwind_target(locals, others)
        } else {
            self.put(" [").typed_values(locals, others).put("]")
        }
    }
}
