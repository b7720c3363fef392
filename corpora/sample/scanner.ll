; ModuleID = 'scanner.c'
source_filename = "scanner.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Counts = type { i32, i32, i32, i32 }

@.str = private unnamed_addr constant [35 x i8] c"let rate_2 = 3.14 + \22a \\\22b\\\22\22 x 42\00", align 1
@.str.1 = private unnamed_addr constant [9 x i8] c"84,126,9\00", align 1

; Function Attrs: nounwind uwtable
define dso_local void @scan(ptr noundef %text, ptr noundef %counts) #0 {
entry:
  %text.addr = alloca ptr, align 8
  %counts.addr = alloca ptr, align 8
  %state = alloca i32, align 4
  %c = alloca i8, align 1
  %digit = alloca i8, align 1
  %letter = alloca i8, align 1
  store ptr %text, ptr %text.addr, align 8, !tbaa !9
  store ptr %counts, ptr %counts.addr, align 8, !tbaa !12
  call void @llvm.lifetime.start.p0(ptr %state) #3
  store i32 0, ptr %state, align 4, !tbaa !5
  call void @llvm.lifetime.start.p0(ptr %c) #3
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %1 = load i8, ptr %0, align 1, !tbaa !14
  store i8 %1, ptr %c, align 1, !tbaa !14
  %tobool = icmp ne i8 %1, 0
  br i1 %tobool, label %for.body, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %for.cond
  call void @llvm.lifetime.end.p0(ptr %c) #3
  br label %for.end

for.body:                                         ; preds = %for.cond
  call void @llvm.lifetime.start.p0(ptr %digit) #3
  %2 = load i8, ptr %c, align 1, !tbaa !14
  %conv = sext i8 %2 to i32
  %cmp = icmp sge i32 %conv, 48
  br i1 %cmp, label %land.rhs, label %land.end

land.rhs:                                         ; preds = %for.body
  %3 = load i8, ptr %c, align 1, !tbaa !14
  %conv2 = sext i8 %3 to i32
  %cmp3 = icmp sle i32 %conv2, 57
  br label %land.end

land.end:                                         ; preds = %land.rhs, %for.body
  %4 = phi i1 [ false, %for.body ], [ %cmp3, %land.rhs ]
  %storedv = zext i1 %4 to i8
  store i8 %storedv, ptr %digit, align 1, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %letter) #3
  %5 = load i8, ptr %c, align 1, !tbaa !14
  %conv5 = sext i8 %5 to i32
  %cmp6 = icmp sge i32 %conv5, 97
  br i1 %cmp6, label %land.lhs.true, label %lor.rhs

land.lhs.true:                                    ; preds = %land.end
  %6 = load i8, ptr %c, align 1, !tbaa !14
  %conv8 = sext i8 %6 to i32
  %cmp9 = icmp sle i32 %conv8, 122
  br i1 %cmp9, label %lor.end, label %lor.rhs

lor.rhs:                                          ; preds = %land.lhs.true, %land.end
  %7 = load i8, ptr %c, align 1, !tbaa !14
  %conv11 = sext i8 %7 to i32
  %cmp12 = icmp eq i32 %conv11, 95
  br label %lor.end

lor.end:                                          ; preds = %lor.rhs, %land.lhs.true
  %8 = phi i1 [ true, %land.lhs.true ], [ %cmp12, %lor.rhs ]
  %storedv14 = zext i1 %8 to i8
  store i8 %storedv14, ptr %letter, align 1, !tbaa !15
  %9 = load i32, ptr %state, align 4, !tbaa !5
  switch i32 %9, label %sw.epilog [
    i32 0, label %sw.bb
    i32 1, label %sw.bb26
    i32 2, label %sw.bb32
    i32 3, label %sw.bb40
    i32 4, label %sw.bb48
  ]

sw.bb:                                            ; preds = %lor.end
  %10 = load i8, ptr %letter, align 1, !tbaa !15, !range !17, !noundef !18
  %loadedv = trunc i8 %10 to i1
  br i1 %loadedv, label %if.then, label %if.else

if.then:                                          ; preds = %sw.bb
  store i32 1, ptr %state, align 4, !tbaa !5
  %11 = load ptr, ptr %counts.addr, align 8, !tbaa !12
  %words = getelementptr inbounds nuw %struct.Counts, ptr %11, i32 0, i32 0
  %12 = load i32, ptr %words, align 4, !tbaa !19
  %inc = add i32 %12, 1
  store i32 %inc, ptr %words, align 4, !tbaa !19
  br label %if.end25

if.else:                                          ; preds = %sw.bb
  %13 = load i8, ptr %digit, align 1, !tbaa !15, !range !17, !noundef !18
  %loadedv15 = trunc i8 %13 to i1
  br i1 %loadedv15, label %if.then16, label %if.else18

if.then16:                                        ; preds = %if.else
  store i32 2, ptr %state, align 4, !tbaa !5
  %14 = load ptr, ptr %counts.addr, align 8, !tbaa !12
  %numbers = getelementptr inbounds nuw %struct.Counts, ptr %14, i32 0, i32 1
  %15 = load i32, ptr %numbers, align 4, !tbaa !21
  %inc17 = add i32 %15, 1
  store i32 %inc17, ptr %numbers, align 4, !tbaa !21
  br label %if.end24

if.else18:                                        ; preds = %if.else
  %16 = load i8, ptr %c, align 1, !tbaa !14
  %conv19 = sext i8 %16 to i32
  %cmp20 = icmp eq i32 %conv19, 34
  br i1 %cmp20, label %if.then22, label %if.end

if.then22:                                        ; preds = %if.else18
  store i32 3, ptr %state, align 4, !tbaa !5
  %17 = load ptr, ptr %counts.addr, align 8, !tbaa !12
  %strings = getelementptr inbounds nuw %struct.Counts, ptr %17, i32 0, i32 2
  %18 = load i32, ptr %strings, align 4, !tbaa !22
  %inc23 = add i32 %18, 1
  store i32 %inc23, ptr %strings, align 4, !tbaa !22
  br label %if.end

if.end:                                           ; preds = %if.then22, %if.else18
  br label %if.end24

if.end24:                                         ; preds = %if.end, %if.then16
  br label %if.end25

if.end25:                                         ; preds = %if.end24, %if.then
  br label %sw.epilog

sw.bb26:                                          ; preds = %lor.end
  %19 = load i8, ptr %letter, align 1, !tbaa !15, !range !17, !noundef !18
  %loadedv27 = trunc i8 %19 to i1
  br i1 %loadedv27, label %if.end31, label %land.lhs.true28

land.lhs.true28:                                  ; preds = %sw.bb26
  %20 = load i8, ptr %digit, align 1, !tbaa !15, !range !17, !noundef !18
  %loadedv29 = trunc i8 %20 to i1
  br i1 %loadedv29, label %if.end31, label %if.then30

if.then30:                                        ; preds = %land.lhs.true28
  store i32 0, ptr %state, align 4, !tbaa !5
  br label %if.end31

if.end31:                                         ; preds = %if.then30, %land.lhs.true28, %sw.bb26
  br label %sw.epilog

sw.bb32:                                          ; preds = %lor.end
  %21 = load i8, ptr %digit, align 1, !tbaa !15, !range !17, !noundef !18
  %loadedv33 = trunc i8 %21 to i1
  br i1 %loadedv33, label %if.end39, label %land.lhs.true34

land.lhs.true34:                                  ; preds = %sw.bb32
  %22 = load i8, ptr %c, align 1, !tbaa !14
  %conv35 = sext i8 %22 to i32
  %cmp36 = icmp ne i32 %conv35, 46
  br i1 %cmp36, label %if.then38, label %if.end39

if.then38:                                        ; preds = %land.lhs.true34
  store i32 0, ptr %state, align 4, !tbaa !5
  br label %if.end39

if.end39:                                         ; preds = %if.then38, %land.lhs.true34, %sw.bb32
  br label %sw.epilog

sw.bb40:                                          ; preds = %lor.end
  %23 = load i8, ptr %c, align 1, !tbaa !14
  %conv41 = sext i8 %23 to i32
  %cmp42 = icmp eq i32 %conv41, 92
  br i1 %cmp42, label %cond.true, label %cond.false

cond.true:                                        ; preds = %sw.bb40
  br label %cond.end

cond.false:                                       ; preds = %sw.bb40
  %24 = load i8, ptr %c, align 1, !tbaa !14
  %conv44 = sext i8 %24 to i32
  %cmp45 = icmp eq i32 %conv44, 34
  %25 = zext i1 %cmp45 to i64
  %cond = select i1 %cmp45, i32 0, i32 3
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond47 = phi i32 [ 4, %cond.true ], [ %cond, %cond.false ]
  store i32 %cond47, ptr %state, align 4, !tbaa !5
  br label %sw.epilog

sw.bb48:                                          ; preds = %lor.end
  store i32 3, ptr %state, align 4, !tbaa !5
  %26 = load ptr, ptr %counts.addr, align 8, !tbaa !12
  %escapes = getelementptr inbounds nuw %struct.Counts, ptr %26, i32 0, i32 3
  %27 = load i32, ptr %escapes, align 4, !tbaa !23
  %inc49 = add i32 %27, 1
  store i32 %inc49, ptr %escapes, align 4, !tbaa !23
  br label %sw.epilog

sw.epilog:                                        ; preds = %lor.end, %sw.bb48, %cond.end, %if.end39, %if.end31, %if.end25
  call void @llvm.lifetime.end.p0(ptr %letter) #3
  call void @llvm.lifetime.end.p0(ptr %digit) #3
  br label %for.inc

for.inc:                                          ; preds = %sw.epilog
  %28 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %28, i32 1
  store ptr %incdec.ptr, ptr %text.addr, align 8, !tbaa !9
  br label %for.cond, !llvm.loop !24

for.end:                                          ; preds = %for.cond.cleanup
  call void @llvm.lifetime.end.p0(ptr %state) #3
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nounwind uwtable
define dso_local i32 @parse_number(ptr noundef %text, ptr noundef %number) #0 {
entry:
  %retval = alloca i32, align 4
  %text.addr = alloca ptr, align 8
  %number.addr = alloca ptr, align 8
  %status = alloca i32, align 4
  %cleanup.dest.slot = alloca i32, align 4
  store ptr %text, ptr %text.addr, align 8, !tbaa !9
  store ptr %number, ptr %number.addr, align 8, !tbaa !26
  call void @llvm.lifetime.start.p0(ptr %status) #3
  %0 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %1 = load i8, ptr %0, align 1, !tbaa !14
  %tobool = icmp ne i8 %1, 0
  br i1 %tobool, label %if.else, label %if.then

if.then:                                          ; preds = %entry
  store i32 -1, ptr %status, align 4, !tbaa !5
  br label %if.end14

if.else:                                          ; preds = %entry
  %2 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %3 = load i8, ptr %2, align 1, !tbaa !14
  %conv = sext i8 %3 to i32
  %cmp = icmp slt i32 %conv, 48
  br i1 %cmp, label %if.then5, label %lor.lhs.false

lor.lhs.false:                                    ; preds = %if.else
  %4 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %5 = load i8, ptr %4, align 1, !tbaa !14
  %conv2 = sext i8 %5 to i32
  %cmp3 = icmp sgt i32 %conv2, 57
  br i1 %cmp3, label %if.then5, label %if.else6

if.then5:                                         ; preds = %lor.lhs.false, %if.else
  store i32 -2, ptr %status, align 4, !tbaa !5
  %6 = load ptr, ptr %number.addr, align 8, !tbaa !26
  store i32 0, ptr %6, align 4, !tbaa !5
  br label %if.end

if.else6:                                         ; preds = %lor.lhs.false
  store i32 0, ptr %status, align 4, !tbaa !5
  %7 = load ptr, ptr %number.addr, align 8, !tbaa !26
  store i32 0, ptr %7, align 4, !tbaa !5
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %if.else6
  %8 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %9 = load i8, ptr %8, align 1, !tbaa !14
  %conv7 = sext i8 %9 to i32
  %cmp8 = icmp sge i32 %conv7, 48
  br i1 %cmp8, label %land.rhs, label %land.end

land.rhs:                                         ; preds = %for.cond
  %10 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %11 = load i8, ptr %10, align 1, !tbaa !14
  %conv10 = sext i8 %11 to i32
  %cmp11 = icmp sle i32 %conv10, 57
  br label %land.end

land.end:                                         ; preds = %land.rhs, %for.cond
  %12 = phi i1 [ false, %for.cond ], [ %cmp11, %land.rhs ]
  br i1 %12, label %for.body, label %for.end

for.body:                                         ; preds = %land.end
  %13 = load ptr, ptr %number.addr, align 8, !tbaa !26
  %14 = load i32, ptr %13, align 4, !tbaa !5
  %mul = mul i32 %14, 10
  %15 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %15, i32 1
  store ptr %incdec.ptr, ptr %text.addr, align 8, !tbaa !9
  %16 = load i8, ptr %15, align 1, !tbaa !14
  %conv13 = sext i8 %16 to i32
  %add = add i32 %mul, %conv13
  %sub = sub i32 %add, 48
  %17 = load ptr, ptr %number.addr, align 8, !tbaa !26
  store i32 %sub, ptr %17, align 4, !tbaa !5
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %18 = load i32, ptr %status, align 4, !tbaa !5
  %inc = add nsw i32 %18, 1
  store i32 %inc, ptr %status, align 4, !tbaa !5
  br label %for.cond, !llvm.loop !28

for.end:                                          ; preds = %land.end
  br label %if.end

if.end:                                           ; preds = %for.end, %if.then5
  br label %if.end14

if.end14:                                         ; preds = %if.end, %if.then
  %19 = load i32, ptr %status, align 4, !tbaa !5
  %cmp15 = icmp slt i32 %19, 0
  br i1 %cmp15, label %if.then17, label %if.end18

if.then17:                                        ; preds = %if.end14
  store i32 0, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup

if.end18:                                         ; preds = %if.end14
  %20 = load i32, ptr %status, align 4, !tbaa !5
  %21 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %22 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %23 = load i8, ptr %22, align 1, !tbaa !14
  %conv19 = sext i8 %23 to i32
  %cmp20 = icmp eq i32 %conv19, 44
  %conv21 = zext i1 %cmp20 to i32
  %idx.ext = sext i32 %conv21 to i64
  %add.ptr = getelementptr inbounds i8, ptr %21, i64 %idx.ext
  %24 = load ptr, ptr %number.addr, align 8, !tbaa !26
  %add.ptr22 = getelementptr inbounds i32, ptr %24, i64 1
  %call = call i32 @parse_number(ptr noundef %add.ptr, ptr noundef %add.ptr22)
  %add23 = add nsw i32 %20, %call
  store i32 %add23, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup

cleanup:                                          ; preds = %if.end18, %if.then17
  call void @llvm.lifetime.end.p0(ptr %status) #3
  %25 = load i32, ptr %retval, align 4
  ret i32 %25
}

; Function Attrs: nounwind uwtable
define dso_local i32 @gcd(i32 noundef %a, i32 noundef %b) #0 {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !5
  store i32 %b, ptr %b.addr, align 4, !tbaa !5
  %0 = load i32, ptr %b.addr, align 4, !tbaa !5
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %1 = load i32, ptr %b.addr, align 4, !tbaa !5
  %2 = load i32, ptr %a.addr, align 4, !tbaa !5
  %3 = load i32, ptr %b.addr, align 4, !tbaa !5
  %rem = urem i32 %2, %3
  %call = call i32 @gcd(i32 noundef %1, i32 noundef %rem)
  br label %cond.end

cond.false:                                       ; preds = %entry
  %4 = load i32, ptr %a.addr, align 4, !tbaa !5
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %call, %cond.true ], [ %4, %cond.false ]
  ret i32 %cond
}

; Function Attrs: nounwind uwtable
define dso_local i32 @hash(ptr noundef %text) #0 {
entry:
  %text.addr = alloca ptr, align 8
  store ptr %text, ptr %text.addr, align 8, !tbaa !9
  %0 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %1 = load i8, ptr %0, align 1, !tbaa !14
  %conv = sext i8 %1 to i32
  %tobool = icmp ne i32 %conv, 0
  br i1 %tobool, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %2 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %add.ptr = getelementptr inbounds i8, ptr %2, i64 1
  %call = call i32 @hash(ptr noundef %add.ptr)
  %mul = mul i32 %call, 31
  %3 = load ptr, ptr %text.addr, align 8, !tbaa !9
  %4 = load i8, ptr %3, align 1, !tbaa !14
  %conv1 = sext i8 %4 to i32
  %add = add i32 %mul, %conv1
  br label %cond.end

cond.false:                                       ; preds = %entry
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %add, %cond.true ], [ 7, %cond.false ]
  ret i32 %cond
}

; Function Attrs: nounwind uwtable
define dso_local i32 @top_bit(i32 noundef %n) #0 {
entry:
  %n.addr = alloca i32, align 4
  store i32 %n, ptr %n.addr, align 4, !tbaa !5
  %0 = load i32, ptr %n.addr, align 4, !tbaa !5
  %cmp = icmp ugt i32 %0, 1
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %1 = load i32, ptr %n.addr, align 4, !tbaa !5
  %div = udiv i32 %1, 2
  %call = call i32 @top_bit(i32 noundef %div)
  %shl = shl i32 %call, 1
  br label %cond.end

cond.false:                                       ; preds = %entry
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %shl, %cond.true ], [ 1, %cond.false ]
  ret i32 %cond
}

; Function Attrs: nounwind uwtable
define dso_local i32 @scan_demo() #0 {
entry:
  %text = alloca ptr, align 8
  %counts = alloca %struct.Counts, align 4
  %numbers = alloca [4 x i32], align 16
  %digits = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %text) #3
  store ptr @.str, ptr %text, align 8, !tbaa !9
  call void @llvm.lifetime.start.p0(ptr %counts) #3
  call void @llvm.memset.p0.i64(ptr align 4 %counts, i8 0, i64 16, i1 false)
  call void @llvm.lifetime.start.p0(ptr %numbers) #3
  call void @llvm.memset.p0.i64(ptr align 16 %numbers, i8 0, i64 16, i1 false)
  %0 = load ptr, ptr %text, align 8, !tbaa !9
  call void @scan(ptr noundef %0, ptr noundef %counts)
  call void @llvm.lifetime.start.p0(ptr %digits) #3
  %arraydecay = getelementptr inbounds [4 x i32], ptr %numbers, i64 0, i64 0
  %call = call i32 @parse_number(ptr noundef @.str.1, ptr noundef %arraydecay)
  store i32 %call, ptr %digits, align 4, !tbaa !5
  %1 = load ptr, ptr %text, align 8, !tbaa !9
  %call1 = call i32 @hash(ptr noundef %1)
  %rem = urem i32 %call1, 1000
  %words = getelementptr inbounds nuw %struct.Counts, ptr %counts, i32 0, i32 0
  %2 = load i32, ptr %words, align 4, !tbaa !19
  %numbers2 = getelementptr inbounds nuw %struct.Counts, ptr %counts, i32 0, i32 1
  %3 = load i32, ptr %numbers2, align 4, !tbaa !21
  %mul = mul i32 %2, %3
  %add = add i32 %rem, %mul
  %strings = getelementptr inbounds nuw %struct.Counts, ptr %counts, i32 0, i32 2
  %4 = load i32, ptr %strings, align 4, !tbaa !22
  %add3 = add i32 %add, %4
  %escapes = getelementptr inbounds nuw %struct.Counts, ptr %counts, i32 0, i32 3
  %5 = load i32, ptr %escapes, align 4, !tbaa !23
  %add4 = add i32 %add3, %5
  %6 = load i32, ptr %digits, align 4, !tbaa !5
  %add5 = add i32 %add4, %6
  %arrayidx = getelementptr inbounds [4 x i32], ptr %numbers, i64 0, i64 0
  %7 = load i32, ptr %arrayidx, align 16, !tbaa !5
  %arrayidx6 = getelementptr inbounds [4 x i32], ptr %numbers, i64 0, i64 1
  %8 = load i32, ptr %arrayidx6, align 4, !tbaa !5
  %call7 = call i32 @gcd(i32 noundef %7, i32 noundef %8)
  %add8 = add i32 %add5, %call7
  %call9 = call i32 @top_bit(i32 noundef 1000)
  %add10 = add i32 %add8, %call9
  call void @llvm.lifetime.end.p0(ptr %digits) #3
  call void @llvm.lifetime.end.p0(ptr %numbers) #3
  call void @llvm.lifetime.end.p0(ptr %counts) #3
  call void @llvm.lifetime.end.p0(ptr %text) #3
  ret i32 %add10
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #2

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #3 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.errno.tbaa = !{!5}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !{!10, !10, i64 0}
!10 = !{!"p1 omnipotent char", !11, i64 0}
!11 = !{!"any pointer", !7, i64 0}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 _ZTS6Counts", !11, i64 0}
!14 = !{!7, !7, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"_Bool", !7, i64 0}
!17 = !{i8 0, i8 2}
!18 = !{}
!19 = !{!20, !6, i64 0}
!20 = !{!"Counts", !6, i64 0, !6, i64 4, !6, i64 8, !6, i64 12}
!21 = !{!20, !6, i64 4}
!22 = !{!20, !6, i64 8}
!23 = !{!20, !6, i64 12}
!24 = distinct !{!24, !25}
!25 = !{!"llvm.loop.mustprogress"}
!26 = !{!27, !27, i64 0}
!27 = !{!"p1 int", !11, i64 0}
!28 = distinct !{!28, !25}
