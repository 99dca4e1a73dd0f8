; The natives that an optimised build writes in place, as operations. Each does what its Rust twin does, and
; `function/inline_natives.rs` pairs them. They may call those of operations.ll.
define internal i64 @fence.text_word(ptr %text, i32 %len, i32 %from) #0 {
  %wide = zext i32 %from to i64
  %at = getelementptr inbounds i8, ptr %text, i64 %wide
  %word = load i64, ptr %at, align 1, !tbaa !24
  ret i64 %word
}

define internal i32 @fence.kept_hash(ptr %text) #0 {
  %at = getelementptr i8, ptr %text, i64 -<HEADER>
  %word = load i32, ptr %at, !tbaa !24
  %hash = lshr i32 %word, <TEXT_HASH_SHIFT>
  ret i32 %hash
}

; A literal cannot be written to, and has its hash already. Workers may share a string, so then none is written.
define internal void @fence.keep_hash(ptr %text, i32 %hash) #0 {
  %at = getelementptr i8, ptr %text, i64 -<HEADER>
  %flags = load i32, ptr %at, !tbaa !24
  %moved = shl i32 %hash, <TEXT_HASH_SHIFT>
  %word = or i32 %moved, %flags
  %same = icmp eq i32 %word, %flags
  %skips = or i1 %same, <HAS_WORKERS>
  br i1 %skips, label %done, label %keep
keep:
  store i32 %word, ptr %at, !tbaa !24
  br label %done
done:
  ret void
}

define internal i32 @fence.text_matches(ptr %text, i32 %len, i32 %from, i32 %byte) #0 {
  %wide = zext i32 %from to i64
  %at = getelementptr inbounds i8, ptr %text, i64 %wide
  %bytes = load <32 x i8>, ptr %at, align 1, !tbaa !24
  %short = trunc i32 %byte to i8
  %one = insertelement <32 x i8> poison, i8 %short, i32 0
  %all = shufflevector <32 x i8> %one, <32 x i8> poison, <32 x i32> zeroinitializer
  %equal = icmp eq <32 x i8> %bytes, %all
  %bits = bitcast <32 x i1> %equal to i32
  ret i32 %bits
}

define internal i64 @fence.first_bytes(i32 %count) #0 {
  %wide = sext i32 %count to i64
  %row = add nsw i64 %wide, 8
  %at = getelementptr inbounds i64, ptr @.byte_masks, i64 %row
  %bits = load i64, ptr %at
  ret i64 %bits
}
@.byte_masks = private unnamed_addr constant [25 x i64] [i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 255, i64 65535, i64 16777215, i64 4294967295, i64 1099511627775, i64 281474976710655, i64 72057594037927935, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1]

define internal i32 @fence.first_equal_byte(i64 %low, i64 %high, i32 %byte) #0 {
  %half = insertelement <2 x i64> poison, i64 %low, i32 0
  %whole = insertelement <2 x i64> %half, i64 %high, i32 1
  %bytes = bitcast <2 x i64> %whole to <16 x i8>
  %short = trunc i32 %byte to i8
  %one = insertelement <16 x i8> poison, i8 %short, i32 0
  %all = shufflevector <16 x i8> %one, <16 x i8> poison, <16 x i32> zeroinitializer
  %equal = icmp eq <16 x i8> %bytes, %all
  %bits = bitcast <16 x i1> %equal to i16
  %wide = zext i16 %bits to i64
  %ended = or i64 %wide, 65536
  %first = call i32 @fence.trailing_zeros(i64 %ended)
  ret i32 %first
}

define internal i32 @fence.trailing_zeros(i64 %bits) #0 {
  %count = call i64 @llvm.cttz.i64(i64 %bits, i1 false)
  %short = trunc i64 %count to i32
  ret i32 %short
}

define internal i32 @fence.texts_are_managed() #0 {
  ret i32 1
}

define internal ptr @fence.same(ptr %address) #0 {
  ret ptr %address
}

; These two are given the elements of a slice, or a buffer of the runtime's.
define internal i32 @fence.get_bits(ptr %bytes, i32 %from, i32 %width) #0 {
  %at = getelementptr i8, ptr %bytes, i32 %from
  %narrow = icmp eq i32 %width, 1
  br i1 %narrow, label %one, label %four
one:
  %byte = load i8, ptr %at, !tbaa !18
  %wide = zext i8 %byte to i32
  ret i32 %wide
four:
  %bits = load i32, ptr %at, align 1, !tbaa !18
  ret i32 %bits
}

define internal void @fence.put_bits(ptr %bytes, i32 %from, i32 %width, i32 %bits) #0 {
  %at = getelementptr i8, ptr %bytes, i32 %from
  %narrow = icmp eq i32 %width, 1
  br i1 %narrow, label %one, label %four
one:
  %byte = trunc i32 %bits to i8
  store i8 %byte, ptr %at, !tbaa !18
  ret void
four:
  store i32 %bits, ptr %at, align 1, !tbaa !18
  ret void
}

define internal i32 @fence.entity_count() #0 {
  %entities = call i64 @fence.entities()
  %short = trunc i64 %entities to i32
  ret i32 %short
}

define internal ptr @fence.listed_column(ptr %directory, i32 %index) #0 {
  %at = getelementptr inbounds ptr, ptr %directory, i32 %index
  %column = load ptr, ptr %at, !invariant.load !13
  ret ptr %column
}

define internal i32 @fence.listed_offset(ptr %directory, i32 %index) #0 {
  %at = getelementptr inbounds i16, ptr %directory, i32 %index
  %short = load i16, ptr %at, !invariant.load !13
  %offset = sext i16 %short to i32
  ret i32 %offset
}

define internal i64 @fence.present_around(ptr %column, i32 %entity) #0 {
  %wide = zext i32 %entity to i64
  %word = call i64 @fence.presence(ptr %column, i64 %wide)
  ret i64 %word
}

define internal i32 @fence.row_int(ptr %column, i32 %entity, i32 %offset) #0 {
  %at = call ptr @fence.field_at(ptr %column, i32 %entity, i32 %offset)
  %int = load i32, ptr %at
  ret i32 %int
}

define internal void @fence.set_row_int(ptr %column, i32 %entity, i32 %offset, i32 %int) #0 {
  %at = call ptr @fence.field_at(ptr %column, i32 %entity, i32 %offset)
  store i32 %int, ptr %at
  ret void
}

define internal ptr @fence.field_at(ptr %column, i32 %entity, i32 %offset) #0 {
  %stride.at = getelementptr inbounds i8, ptr %column, i64 <STRIDE>
  %size = load i32, ptr %stride.at, !invariant.load !13
  %stride = zext i32 %size to i64
  %wide = zext i32 %entity to i64
  %row = call ptr @fence.row_at(ptr %column, i64 %wide, i64 %stride)
  %at = getelementptr inbounds i8, ptr %row, i32 %offset
  ret ptr %at
}
