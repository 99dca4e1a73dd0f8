; The operations that WebAssembly has in place of those of the same names in operations.ll.
; LLVM crashes on a comparison of more bytes than one of this machine's vectors holds.
define internal i64 @fence.signs(ptr %bytes) #0 {
  %at0 = getelementptr inbounds i8, ptr %bytes, i64 0
  %part0 = load <16 x i8>, ptr %at0, align 1
  %mask0 = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %part0)
  %at1 = getelementptr inbounds i8, ptr %bytes, i64 16
  %part1 = load <16 x i8>, ptr %at1, align 1
  %mask1 = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %part1)
  %at2 = getelementptr inbounds i8, ptr %bytes, i64 32
  %part2 = load <16 x i8>, ptr %at2, align 1
  %mask2 = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %part2)
  %at3 = getelementptr inbounds i8, ptr %bytes, i64 48
  %part3 = load <16 x i8>, ptr %at3, align 1
  %mask3 = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %part3)
  %moved1 = shl i32 %mask1, 16
  %moved3 = shl i32 %mask3, 16
  %front = or i32 %mask0, %moved1
  %back = or i32 %mask2, %moved3
  %low = zext i32 %front to i64
  %wide = zext i32 %back to i64
  %high = shl i64 %wide, 32
  %signs = or i64 %high, %low
  ret i64 %signs
}
declare i32 @llvm.wasm.bitmask.v16i8(<16 x i8>)
