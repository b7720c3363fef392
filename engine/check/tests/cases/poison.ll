; Rewrites that differ only in poison or undefined behaviour.

;; before combine-choice-needs-freeze
; (a && c) || (b && !c) never looks at c when a and b are false.
; The single select on c needs c frozen.
define i1 @f(i1 %a, i1 %b, i1 %c) {
  %nc = xor i1 %c, true
  %l = select i1 %a, i1 %c, i1 false
  %m = select i1 %b, i1 %nc, i1 false
  %r = select i1 %l, i1 true, i1 %m
  ret i1 %r
}
;; right
define i1 @f(i1 %a, i1 %b, i1 %c) {
  %z = freeze i1 %c
  %r = select i1 %z, i1 %a, i1 %b
  ret i1 %r
}
;; wrong: poison
define i1 @f(i1 %a, i1 %b, i1 %c) {
  %r = select i1 %c, i1 %a, i1 %b
  ret i1 %r
}

;; before combine-disjoint-outlives-its-guard
; When a select is replaced by one of its arms, flags that held only under the condition must go.
define i8 @f(i8 %x) {
  %bit = and i8 %x, 16
  %clear = icmp eq i8 %bit, 0
  %set = or disjoint i8 %x, 16
  %r = select i1 %clear, i8 %set, i8 %x
  ret i8 %r
}
;; right
define i8 @f(i8 %x) {
  %set = or i8 %x, 16
  ret i8 %set
}
;; wrong: poison
define i8 @f(i8 %x) {
  %set = or disjoint i8 %x, 16
  ret i8 %set
}

;; before combine-nsw-after-folding-constants
; Two nsw additions merge into one nsw addition only if the sum of the constants does not itself overflow.
define i8 @f(i8 %x) {
  %t = add nsw i8 %x, 90
  %r = add nsw i8 %t, 80
  ret i8 %r
}
;; right
define i8 @f(i8 %x) {
  %r = add i8 %x, -86
  ret i8 %r
}
;; wrong: poison
define i8 @f(i8 %x) {
  %r = add nsw i8 %x, -86
  ret i8 %r
}

;; before combine-select-to-and
; A select hides poison in the arm it does not take; a bitwise and does not.
define i1 @f(i8 %x, i8 %n) {
  %fits = icmp ult i8 %n, 8
  %s = lshr i8 %x, %n
  %set = icmp ne i8 %s, 0
  %r = select i1 %fits, i1 %set, i1 false
  ret i1 %r
}
;; right
define i1 @f(i8 %x, i8 %n) {
  %fits = icmp ult i8 %n, 8
  %s = lshr i8 %x, %n
  %set = icmp ne i8 %s, 0
  %z = freeze i1 %set
  %r = and i1 %fits, %z
  ret i1 %r
}
;; wrong: poison
define i1 @f(i8 %x, i8 %n) {
  %fits = icmp ult i8 %n, 8
  %s = lshr i8 %x, %n
  %set = icmp ne i8 %s, 0
  %r = and i1 %fits, %set
  ret i1 %r
}

;; before combine-shift-sum-past-width
; Two shifts that are each in range may add up to an amount that is not.
define i8 @f(i8 %x) {
  %t = ashr i8 %x, 5
  %r = ashr i8 %t, 6
  ret i8 %r
}
;; right
define i8 @f(i8 %x) {
  %r = ashr i8 %x, 7
  ret i8 %r
}
;; wrong: poison
define i8 @f(i8 %x) {
  %r = ashr i8 %x, 11
  ret i8 %r
}

;; before scalar-gvn-intersects-flags
; When one instruction replaces an equal one, it keeps only the flags that both had.
define i8 @f(i8 %x, i1 %c) {
  %a = lshr exact i8 %x, 2
  %b = lshr i8 %x, 2
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}
;; right
define i8 @f(i8 %x, i1 %c) {
  %a = lshr i8 %x, 2
  ret i8 %a
}
;; wrong: poison
define i8 @f(i8 %x, i1 %c) {
  %a = lshr exact i8 %x, 2
  ret i8 %a
}

;; before scev-exit-test-on-flagged-increment
; The last increment of a loop may be poison as long as nothing uses it.
; Moving the exit test onto the incremented value requires dropping its flags.
define i8 @f(i8 %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %s = phi i8 [ 0, %entry ], [ %s1, %loop ]
  %s1 = xor i8 %s, %i
  %i1 = add nsw i8 %i, 1
  %more = icmp ne i8 %i, 127
  br i1 %more, label %loop, label %out
out:
  ret i8 %s1
}
;; right
define i8 @f(i8 %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %s = phi i8 [ 0, %entry ], [ %s1, %loop ]
  %s1 = xor i8 %s, %i
  %i1 = add i8 %i, 1
  %more = icmp ne i8 %i1, -128
  br i1 %more, label %loop, label %out
out:
  ret i8 %s1
}
;; wrong: undefined behaviour
define i8 @f(i8 %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %s = phi i8 [ 0, %entry ], [ %s1, %loop ]
  %s1 = xor i8 %s, %i
  %i1 = add nsw i8 %i, 1
  %more = icmp ne i8 %i1, -128
  br i1 %more, label %loop, label %out
out:
  ret i8 %s1
}

;; before scev-nonzero-divisor-is-poison
; A divisor that is never zero can still be poison, and dividing by poison is undefined behaviour.
; An exit value with a division needs both facts before it leaves its guard.
define i8 @f(i8 %x, i8 %y, i8 %n) {
entry:
  %d = add nuw i8 %y, 1
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i1, %body ]
  %s = phi i8 [ 0, %entry ], [ %s1, %body ]
  %stop = icmp eq i8 %i, %n
  br i1 %stop, label %out, label %body
body:
  %q = udiv i8 %x, %d
  %s1 = add i8 %s, %q
  %i1 = add i8 %i, 1
  br label %loop
out:
  ret i8 %s
}
;; right
define i8 @f(i8 %x, i8 %y, i8 %n) {
  %d = add nuw i8 %y, 1
  %e = freeze i8 %d
  %o = icmp eq i8 %e, 0
  %g = select i1 %o, i8 1, i8 %e
  %q = udiv i8 %x, %g
  %z = freeze i8 %q
  %r = mul i8 %z, %n
  ret i8 %r
}
;; wrong: undefined behaviour
define i8 @f(i8 %x, i8 %y, i8 %n) {
  %d = add nuw i8 %y, 1
  %q = udiv i8 %x, %d
  %z = freeze i8 %q
  %r = mul i8 %z, %n
  ret i8 %r
}

;; before slp-division-in-mixed-lanes
; Two opcodes in one pack are usually done as two vector operations and a blend. A division may not be
; one of them: it would also run in the other lane. Code generation often drops that lane and hides it.
define <2 x i32> @f(i32 %a, i32 %b) {
  %x = udiv i32 100, %a
  %y = mul i32 100, %b
  %r0 = insertelement <2 x i32> poison, i32 %x, i32 0
  %r = insertelement <2 x i32> %r0, i32 %y, i32 1
  ret <2 x i32> %r
}
;; right
define <2 x i32> @f(i32 %a, i32 %b) {
  %v0 = insertelement <2 x i32> poison, i32 %a, i32 0
  %v = insertelement <2 x i32> %v0, i32 %b, i32 1
  %w = insertelement <2 x i32> %v, i32 1, i32 1
  %q = udiv <2 x i32> <i32 100, i32 100>, %w
  %m = mul <2 x i32> <i32 100, i32 100>, %v
  %r = shufflevector <2 x i32> %q, <2 x i32> %m, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %r
}
;; wrong: undefined behaviour
define <2 x i32> @f(i32 %a, i32 %b) {
  %v0 = insertelement <2 x i32> poison, i32 %a, i32 0
  %v = insertelement <2 x i32> %v0, i32 %b, i32 1
  %q = udiv <2 x i32> <i32 100, i32 100>, %v
  %m = mul <2 x i32> <i32 100, i32 100>, %v
  %r = shufflevector <2 x i32> %q, <2 x i32> %m, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %r
}

;; before slp-flags-of-all-lanes
; A packed operation keeps a flag only if every lane had it.
define <2 x i32> @f(i32 %a, i32 %b) {
  %x = add nsw i32 %a, 5
  %y = add i32 %b, 5
  %r0 = insertelement <2 x i32> poison, i32 %x, i32 0
  %r = insertelement <2 x i32> %r0, i32 %y, i32 1
  ret <2 x i32> %r
}
;; right
define <2 x i32> @f(i32 %a, i32 %b) {
  %v0 = insertelement <2 x i32> poison, i32 %a, i32 0
  %v = insertelement <2 x i32> %v0, i32 %b, i32 1
  %r = add <2 x i32> %v, <i32 5, i32 5>
  ret <2 x i32> %r
}
;; wrong: poison
define <2 x i32> @f(i32 %a, i32 %b) {
  %v0 = insertelement <2 x i32> poison, i32 %a, i32 0
  %v = insertelement <2 x i32> %v0, i32 %b, i32 1
  %r = add nsw <2 x i32> %v, <i32 5, i32 5>
  ret <2 x i32> %r
}

;; before thread-branch-on-poison
; A select on poison only yields poison; a branch on it is undefined behaviour.
; Unfolding a select into a branch to thread it needs a freeze.
define i8 @f(i1 %known, i8 %x, i1 %use) {
entry:
  br i1 %known, label %join, label %test
test:
  %y = add nsw i8 %x, 1
  %c = icmp sgt i8 %y, 10
  br label %join
join:
  %p = phi i1 [ true, %entry ], [ %c, %test ]
  %v = select i1 %p, i8 3, i8 4
  %r = select i1 %use, i8 %v, i8 0
  ret i8 %r
}
;; right
define i8 @f(i1 %known, i8 %x, i1 %use) {
entry:
  br i1 %known, label %join, label %test
test:
  %y = add nsw i8 %x, 1
  %c = icmp sgt i8 %y, 10
  %z = freeze i1 %c
  br i1 %z, label %join, label %low
low:
  br label %join
join:
  %v = phi i8 [ 3, %entry ], [ 3, %test ], [ 4, %low ]
  %r = select i1 %use, i8 %v, i8 0
  ret i8 %r
}
;; wrong: undefined behaviour
define i8 @f(i1 %known, i8 %x, i1 %use) {
entry:
  br i1 %known, label %join, label %test
test:
  %y = add nsw i8 %x, 1
  %c = icmp sgt i8 %y, 10
  br i1 %c, label %join, label %low
low:
  br label %join
join:
  %v = phi i8 [ 3, %entry ], [ 3, %test ], [ 4, %low ]
  %r = select i1 %use, i8 %v, i8 0
  ret i8 %r
}

;; before tre-exact-on-one-call-site
; Two call sites shift by the same amount but only the innermost is exact. The loop runs the levels
; in reverse, so the exact shift would meet a value that the source never gave it.
define i8 @f(i8 %n) {
entry:
  %m = sub i8 %n, 1
  switch i8 %n, label %outer [ i8 0, label %base
                               i8 1, label %inner ]
base:
  ret i8 12
inner:
  %a = call i8 @f(i8 %m)
  %a1 = lshr exact i8 %a, 1
  ret i8 %a1
outer:
  %b = call i8 @f(i8 %m)
  %b1 = lshr i8 %b, 1
  ret i8 %b1
}
;; right
define i8 @f(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %m, %inner ], [ %m, %outer ]
  %acc = phi i8 [ 12, %entry ], [ %a1, %inner ], [ %b1, %outer ]
  %m = sub i8 %i, 1
  switch i8 %i, label %outer [ i8 0, label %base
                               i8 1, label %inner ]
base:
  ret i8 %acc
inner:
  %a1 = lshr i8 %acc, 1
  br label %head
outer:
  %b1 = lshr i8 %acc, 1
  br label %head
}
;; wrong: poison
define i8 @f(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %m, %inner ], [ %m, %outer ]
  %acc = phi i8 [ 12, %entry ], [ %a1, %inner ], [ %b1, %outer ]
  %m = sub i8 %i, 1
  switch i8 %i, label %outer [ i8 0, label %base
                               i8 1, label %inner ]
base:
  ret i8 %acc
inner:
  %a1 = lshr exact i8 %acc, 1
  br label %head
outer:
  %b1 = lshr i8 %acc, 1
  br label %head
}

;; before tre-shl-flags-on-the-scale
; If the loop shifts a scale factor and multiplies by the base at the end, the shift sees other values
; than the source did and must lose nuw and nsw.
define i8 @f(i8 %n, i8 %x) {
entry:
  %z = icmp eq i8 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i8 %x
rec:
  %m = sub i8 %n, 1
  %r = call i8 @f(i8 %m, i8 %x)
  %s = shl nuw nsw i8 %r, 3
  ret i8 %s
}
;; right
define i8 @f(i8 %n, i8 %x) {
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %m, %rec ]
  %acc = phi i8 [ 1, %entry ], [ %acc1, %rec ]
  %z = icmp eq i8 %i, 0
  br i1 %z, label %base, label %rec
base:
  %s = mul i8 %acc, %x
  ret i8 %s
rec:
  %m = sub i8 %i, 1
  %acc1 = shl i8 %acc, 3
  br label %head
}
;; wrong: poison
define i8 @f(i8 %n, i8 %x) {
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %m, %rec ]
  %acc = phi i8 [ 1, %entry ], [ %acc1, %rec ]
  %z = icmp eq i8 %i, 0
  br i1 %z, label %base, label %rec
base:
  %s = mul i8 %acc, %x
  ret i8 %s
rec:
  %m = sub i8 %i, 1
  %acc1 = shl nuw nsw i8 %acc, 3
  br label %head
}
