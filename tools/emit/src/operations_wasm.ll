; The operations that WebAssembly has in place of those of the same names. They call only each other.
; LLVM crashes on a comparison of more bytes than one of this machine's vectors holds, so these take sixteen at a time.
define internal i64 @fence.signs(ptr %bytes) #0 {
  %at0 = getelementptr inbounds i8, ptr %bytes, i64 0
  %part0 = load <16 x i8>, ptr %at0, align 1
  %at1 = getelementptr inbounds i8, ptr %bytes, i64 16
  %part1 = load <16 x i8>, ptr %at1, align 1
  %at2 = getelementptr inbounds i8, ptr %bytes, i64 32
  %part2 = load <16 x i8>, ptr %at2, align 1
  %at3 = getelementptr inbounds i8, ptr %bytes, i64 48
  %part3 = load <16 x i8>, ptr %at3, align 1
  %front = call i32 @fence.sign_bits(<16 x i8> %part0, <16 x i8> %part1)
  %back = call i32 @fence.sign_bits(<16 x i8> %part2, <16 x i8> %part3)
  %low = zext i32 %front to i64
  %wide = zext i32 %back to i64
  %high = shl i64 %wide, 32
  %signs = or i64 %high, %low
  ret i64 %signs
}

define internal i32 @fence.text_matches(ptr %text, i32 %len, i32 %from, i32 %byte) #0 {
  %short = trunc i32 %byte to i8
  %one = insertelement <16 x i8> poison, i8 %short, i32 0
  %all = shufflevector <16 x i8> %one, <16 x i8> poison, <16 x i32> zeroinitializer
  %at0 = getelementptr inbounds i8, ptr %text, i32 %from
  %at1 = getelementptr inbounds i8, ptr %at0, i32 16
  %part0 = load <16 x i8>, ptr %at0, align 1, !tbaa !24
  %equal0 = icmp eq <16 x i8> %part0, %all
  %signs0 = sext <16 x i1> %equal0 to <16 x i8>
  %part1 = load <16 x i8>, ptr %at1, align 1, !tbaa !24
  %equal1 = icmp eq <16 x i8> %part1, %all
  %signs1 = sext <16 x i1> %equal1 to <16 x i8>
  %bits = call i32 @fence.sign_bits(<16 x i8> %signs0, <16 x i8> %signs1)
  ret i32 %bits
}

define internal i32 @fence.sign_bits(<16 x i8> %front, <16 x i8> %back) #0 {
  %low = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %front)
  %rest = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %back)
  %high = shl i32 %rest, 16
  %bits = or i32 %high, %low
  ret i32 %bits
}
declare i32 @llvm.wasm.bitmask.v16i8(<16 x i8>)

; WebAssembly has no hint, but a load whose value nothing waits for does much the same. One past the memory would trap.
define internal void @fence.prefetch(ptr %address) #0 {
  %number = ptrtoint ptr %address to i32
  %page = lshr i32 %number, 16
  %pages = call i32 @llvm.wasm.memory.size.i32(i32 0)
  %within = icmp ult i32 %page, %pages
  %kept = select i1 %within, i32 %number, i32 1
  %safe = inttoptr i32 %kept to ptr
  %byte = load volatile i8, ptr %safe, !tbaa !28
  ret void
}
declare i32 @llvm.wasm.memory.size.i32(i32)
