; passes: aggressive-instcombine

@narrow = constant [32 x i8] c"\00\01\1C\02\1D\0E\18\03\1E\16\14\0F\19\11\04\08\1F\1B\0D\17\15\13\10\07\1A\0C\12\06\0B\05\0A\09"
@wide = constant [64 x i8] c"\00\01\02\07\03\0D\08\13\04\19\0E\1C\09\22\14\28\05\11\1A\26\0F\2E\1D\30\0A\1F\23\36\15\32\29\39\3F\06\0C\12\18\1B\21\27\10\25\2D\2F\1E\35\31\38\3E\0B\17\20\24\2C\34\37\3D\16\2B\33\3C\2A\3B\3A"
@swapped = constant [32 x i8] c"\00\01\1C\02\1D\0E\18\03\1E\16\14\0F\19\11\04\08\1F\1B\0D\17\15\13\10\07\1A\0C\12\06\0B\05\09\0A"
@changeable = global [32 x i8] c"\00\01\1C\02\1D\0E\18\03\1E\16\14\0F\19\11\04\08\1F\1B\0D\17\15\13\10\07\1A\0C\12\06\0B\05\0A\09"

; CHECK-LABEL: @of_32_bits(
; CHECK-NEXT: call i32 @llvm.cttz.i32(i32 %x, i1 false)
; CHECK-NEXT: and i32 %{{.*}}, 31
define i8 @of_32_bits(i32 %x) {
  %minus = sub i32 0, %x
  %lowest = and i32 %x, %minus
  %product = mul i32 %lowest, 125613361
  %hash = lshr i32 %product, 27
  %index = zext i32 %hash to i64
  %at = getelementptr inbounds i8, ptr @narrow, i64 %index
  %count = load i8, ptr %at
  ret i8 %count
}

; CHECK-LABEL: @of_64_bits(
; CHECK-NEXT: call i64 @llvm.cttz.i64(i64 %x, i1 false)
define i8 @of_64_bits(i64 %x) {
  %minus = sub i64 0, %x
  %lowest = and i64 %x, %minus
  %product = mul i64 %lowest, 151050438420815295
  %hash = lshr i64 %product, 58
  %at = getelementptr inbounds i8, ptr @wide, i64 %hash
  %count = load i8, ptr %at
  ret i8 %count
}

; CHECK-LABEL: @two_entries_swapped(
; CHECK: load i8
define i8 @two_entries_swapped(i32 %x) {
  %minus = sub i32 0, %x
  %lowest = and i32 %x, %minus
  %product = mul i32 %lowest, 125613361
  %hash = lshr i32 %product, 27
  %index = zext i32 %hash to i64
  %at = getelementptr inbounds i8, ptr @swapped, i64 %index
  %count = load i8, ptr %at
  ret i8 %count
}

; CHECK-LABEL: @table_may_change(
; CHECK: load i8
define i8 @table_may_change(i32 %x) {
  %minus = sub i32 0, %x
  %lowest = and i32 %x, %minus
  %product = mul i32 %lowest, 125613361
  %hash = lshr i32 %product, 27
  %index = zext i32 %hash to i64
  %at = getelementptr inbounds i8, ptr @changeable, i64 %index
  %count = load i8, ptr %at
  ret i8 %count
}
