; The abstract operations, made concrete. A blank line parts the paragraphs, and a module gets the operations that it
; calls. Words in angle brackets are filled in by lower.rs, mostly from fence-abi. Sizes are `i64` on every target,
; and <NARROW> makes one a <WORD> for the runtime.
;
; `%origin` and `%line` say where a failed check stops. `%home` is frame, heap or lent. `%at` is the user's line that a
; library function was called from, or null in the user's own code.
@fence_context = external <LOCAL> global i8, align 8
@fence_no_buffer = external <LOCAL> global i8, align 8
@fence_small_numbers = external <LOCAL> constant [<SMALL_NUMBERS> x i32]
@fence_empty_text = private unnamed_addr constant { i64, [<SLACK> x i8] } { i64 <TEXT>, [<SLACK> x i8] zeroinitializer }, align 8
@fence_null_text = private unnamed_addr constant { i64, [<SLACK> x i8] } { i64 -1, [<SLACK> x i8] zeroinitializer }, align 8
declare i32 @bcmp(ptr, ptr, <WORD>)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare void @llvm.assume(i1)
declare i32 @llvm.abs.i32(i32, i1)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.cttz.i64(i64, i1)
declare i64 @llvm.ctpop.i64(i64)
declare i32 @llvm.fptosi.sat.i32.f32(float)
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare i64 @llvm.fptosi.sat.i64.f32(float)
declare i64 @llvm.fptosi.sat.i64.f64(double)
attributes #0 = { alwaysinline nounwind uwtable }
!10 = !{!"branch_weights", i32 1, i32 2000}
!11 = !{!"branch_weights", i32 2000, i32 1}
!12 = !{i32 0, i32 -2147483648}
!13 = !{}
!14 = !{i64 8}
; Alias classes. Safe code never reaches one location through two of them.
; Growing any slice touches only what is under "slices", and growing a copy of one only what is under "storage".
!15 = !{!"slices", !20}
!16 = !{!15, !15, i64 0}
!17 = !{!"storage", !15}
!18 = !{!17, !17, i64 0}
!20 = !{!"Ludic"}
!21 = !{!"header", !15}
!22 = !{!21, !21, i64 0}
!23 = !{!"text", !20}
!24 = !{!23, !23, i64 0}
!25 = !{!"global", !20}
!26 = !{!25, !25, i64 0}
!27 = !{!"kind", !20}
!28 = !{!27, !27, i64 0}
!29 = !{!"allocator", !17}
!30 = !{!29, !29, i64 0}
!31 = !{!"slice data", !15}
!32 = !{!31, !31, i64 0}
!33 = !{!"slice length", !15}
!34 = !{!33, !33, i64 0}
!35 = !{!"slice capacity", !15}
!36 = !{!35, !35, i64 0}
!37 = !{!"slice buffer", !15}
!38 = !{!37, !37, i64 0}
!39 = !{!"GC frame", !20}
!40 = !{!39, !39, i64 0}
!41 = !{!"columns", !20}
!42 = !{!41, !41, i64 0}
!43 = !{!"presence", !20}
!44 = !{!43, !43, i64 0}
!45 = !{!"run", !15}
!46 = !{!45, !45, i64 0}
!47 = distinct !{!47, !48}
!48 = !{!"llvm.loop.unroll.runtime.disable"}
!55 = distinct !{!55, !56}
!56 = !{!"llvm.loop.unroll.full"}
!57 = distinct !{!57, !58}
!58 = !{!"llvm.loop.vectorize.width", i32 16}
!49 = !{!"depth", !20}
!50 = !{!49, !49, i64 0}
!53 = !{!"inline header", !17}
!54 = !{!53, !53, i64 0}
!51 = !{!"thread", !20}
!52 = !{!51, !51, i64 0}<THREADS>

define internal void @fence.not_null(ptr %object, ptr %origin, i32 %line) #0 {
  %bad = icmp eq ptr %object, null
  br i1 %bad, label %stop, label %good
stop:
  call void @fence_stop(i32 <STOP_NULL>, ptr %origin, i32 %line, i64 undef, i64 undef)
  unreachable
good:
  ret void
}

define internal void @fence.divisor32(i32 %a, i32 %b, ptr %origin, i32 %line) #0 {
  %zero = icmp eq i32 %b, 0
  call void @fence.stop_if(i1 %zero, i32 <STOP_ZERO>, ptr %origin, i32 %line, i64 undef, i64 undef)
  %least = icmp eq i32 %a, -2147483648
  %negates = icmp eq i32 %b, -1
  %overflows = and i1 %least, %negates
  call void @fence.stop_if(i1 %overflows, i32 <STOP_OVERFLOW>, ptr %origin, i32 %line, i64 undef, i64 undef)
  ret void
}

define internal void @fence.divisor64(i64 %a, i64 %b, ptr %origin, i32 %line) #0 {
  %zero = icmp eq i64 %b, 0
  call void @fence.stop_if(i1 %zero, i32 <STOP_ZERO>, ptr %origin, i32 %line, i64 undef, i64 undef)
  %least = icmp eq i64 %a, -9223372036854775808
  %negates = icmp eq i64 %b, -1
  %overflows = and i1 %least, %negates
  call void @fence.stop_if(i1 %overflows, i32 <STOP_OVERFLOW>, ptr %origin, i32 %line, i64 undef, i64 undef)
  ret void
}

; How many more recursive calls may nest.
define internal i64 @fence.calls_left() #0 {
  %left = load i64, ptr <CALLS_LEFT>, !tbaa !50
  ret i64 %left
}

define internal void @fence.set_calls_left(i64 %left) #0 {
  store i64 %left, ptr <CALLS_LEFT>, !tbaa !50
  ret void
}

; The count for a call that may come back to its caller.
define internal i64 @fence.descend(i64 %left, ptr %origin, i32 %line) #0 {
  %fits = call i1 @fence.may_nest(i64 %left, i64 0, ptr %origin, i32 %line)
  %none = xor i1 %fits, true
  call void @fence.stop_if(i1 %none, i32 <STOP_STACK>, ptr %origin, i32 %line, i64 undef, i64 undef)
  %fewer = add i64 %left, -1
  ret i64 %fewer
}

; Whether more than `%levels` calls may still nest.
define internal i1 @fence.may_nest(i64 %left, i64 %levels, ptr %origin, i32 %line) #0 {
  %shallow = icmp ugt i64 %left, <DEEP>
  br i1 %shallow, label %yes, label %deep, !prof !11
yes:
  ret i1 true
deep:
  call void @fence.check_stack(ptr %origin, i32 %line)
  %fits = icmp ugt i64 %left, %levels
  ret i1 %fits
}

define internal void @fence.check_stack(ptr %origin, i32 %line) #0 {
  %here = alloca i8
  %limit = load ptr, ptr <STACK_LIMIT>, !tbaa !46
  %bad = icmp ult ptr %here, %limit
  call void @fence.stop_if(i1 %bad, i32 <STOP_STACK>, ptr %origin, i32 %line, i64 undef, i64 undef)
  ret void
}

; The address of an element.
define internal ptr @fence.element(ptr %list, i64 %index, i64 %shown, i64 %size, ptr %origin, i32 %line) #0 {
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  %len = load i32, ptr %len.at, !tbaa !34, !range !12
  %data = load ptr, ptr %list, !tbaa !32
  %wide = zext i32 %len to i64
  %bad = icmp uge i64 %index, %wide
  br i1 %bad, label %stop, label %good
stop:
  call void @fence_stop(i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %shown, i64 %wide)
  unreachable
good:
  %offset = mul nuw nsw i64 %index, %size
  %element = getelementptr inbounds i8, ptr %data, i64 %offset
  ret ptr %element
}

; A string's zero can be read too.
define internal i32 @fence.byte(ptr %text, i64 %len, i64 %index, ptr %origin, i32 %line) #0 {
  %bad = icmp ugt i64 %index, %len
  call void @fence.stop_if(i1 %bad, i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %index, i64 %len)
  %at = getelementptr inbounds i8, ptr %text, i64 %index
  %byte = load i8, ptr %at, !tbaa !24
  %wide = zext i8 %byte to i32
  ret i32 %wide
}

define internal void @fence.within(i64 %index, i64 %len, ptr %origin, i32 %line) #0 {
  %bad = icmp uge i64 %index, %len
  call void @fence.stop_if(i1 %bad, i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %index, i64 %len)
  ret void
}

define internal void @fence.range(i64 %from, i64 %to, i64 %len, ptr %origin, i32 %line) #0 {
  %past = icmp ugt i64 %to, %len
  call void @fence.stop_if(i1 %past, i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %to, i64 %len)
  %backwards = icmp ugt i64 %from, %to
  call void @fence.stop_if(i1 %backwards, i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %from, i64 %len)
  ret void
}

; Fills in a new slice over some elements of another.
define internal void @fence.view(ptr %view, ptr %list, i64 %start, i64 %count, i64 %size, ptr %origin, i32 %line) #0 {
  %len = call i32 @fence.len(ptr %list)
  %wide = zext i32 %len to i64
  %end = add i64 %start, %count
  %signs = or i64 %start, %count
  %negative = icmp slt i64 %signs, 0
  %past = icmp sgt i64 %end, %wide
  %bad = or i1 %negative, %past
  call void @fence.stop_if(i1 %bad, i32 <STOP_VIEW>, ptr %origin, i32 %line, i64 %end, i64 %wide)
  %data = call ptr @fence.data(ptr %list)
  %offset = mul i64 %start, %size
  %first = getelementptr i8, ptr %data, i64 %offset
  %buffer.at = getelementptr inbounds i8, ptr %list, i64 <BUFFER>
  %buffer = load ptr, ptr %buffer.at, !tbaa !38
  %short = trunc i64 %count to i32
  call void @fence.fill(ptr %view, ptr %first, i32 %short, i32 0, ptr %buffer)
  ret void
}

; `%clears` the elements that it drops, if they are references. A view does not, because the elements are not its own.
define internal void @fence.truncate(ptr %list, i32 %count, i1 %clears, i1 %may.be.view, ptr %origin, i32 %line) #0 {
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  %len = load i32, ptr %len.at, !tbaa !34, !range !12
  %bad = icmp ugt i32 %count, %len
  %shown = sext i32 %count to i64
  %wide = zext i32 %len to i64
  call void @fence.stop_if(i1 %bad, i32 <STOP_INDEX>, ptr %origin, i32 %line, i64 %shown, i64 %wide)
  store i32 %count, ptr %len.at, !tbaa !34
  %capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  %capacity = load i32, ptr %capacity.at, !tbaa !36
  %has.no.room = icmp eq i32 %capacity, 0
  %is.view = and i1 %may.be.view, %has.no.room
  %dropped = sub i32 %len, %count
  %drops.none = icmp eq i32 %dropped, 0
  %spares = or i1 %is.view, %drops.none
  %wanted = select i1 %spares, i1 false, i1 %clears
  br i1 %wanted, label %clear, label %done
clear:
  %data = call ptr @fence.data(ptr %list)
  %kept = zext i32 %count to i64
  %first = getelementptr i64, ptr %data, i64 %kept
  %is.one = icmp eq i32 %dropped, 1
  br i1 %is.one, label %one, label %many
one:
  store i64 0, ptr %first, !tbaa !18
  br label %done
many:
  %elements = zext i32 %dropped to i64
  %bytes = shl i64 %elements, 3
  call void @llvm.memset.p0.i64(ptr %first, i8 0, i64 %bytes, i1 false), !tbaa !18
  br label %done
done:
  ret void
}

; The address of a new last element. A slice that is known to be lent grows as a copy, so that its address stays
; private and LLVM keeps it in registers. `%grow` is the runtime's function that makes room.
define internal ptr @fence.push(i32 %home, ptr %list, i64 %size, ptr %grow, ptr %site, ptr %at) #0 {
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  %len = load i32, ptr %len.at, !tbaa !34, !range !12
  %capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  %capacity = load i32, ptr %capacity.at, !tbaa !36
  %full = icmp uge i32 %len, %capacity
  br i1 %full, label %choose, label %room, !prof !10
choose:
  %lent = icmp eq i32 %home, <IN_LOAN>
  br i1 %lent, label %grow.copy, label %grow.list
grow.copy:
  call void @fence.grow_copy(ptr %list, ptr %grow, ptr %site)
  br label %room
grow.list:
  %header.at = getelementptr i8, ptr %list, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %flag = and i64 %header, <HEAP>
  %on.heap = icmp ne i64 %flag, 0
  %blamed = call ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at)
  call void %grow(ptr %list, ptr %blamed), !tbaa !16
  br label %room
room:
  %longer = add nuw nsw i32 %len, 1
  store i32 %longer, ptr %len.at, !tbaa !34
  %data = load ptr, ptr %list, !tbaa !32
  %index = zext i32 %len to i64
  %offset = mul nuw nsw i64 %index, %size
  %element = getelementptr inbounds i8, ptr %data, i64 %offset
  ret ptr %element
}

; How many elements fit, once a slice in the arena has been given room for `%more`.
define internal i64 @fence.reserve(i32 %home, ptr %list, i64 %more, ptr %site) #0 {
  %had = call i64 @fence.room(ptr %list)
  %short = icmp ult i64 %had, %more
  %unlent = icmp ne i32 %home, <IN_LOAN>
  %asks = and i1 %short, %unlent
  br i1 %asks, label %ask, label %done
ask:
  %count = trunc i64 %more to i32
  call void @fence_list_reserve(ptr %list, ptr %site, i32 %count), !tbaa !16
  br label %done
done:
  %room = call i64 @fence.room(ptr %list)
  ret i64 %room
}

; Of a slice that is no view.
define internal i64 @fence.room(ptr %list) #0 {
  %len = call i32 @fence.len(ptr %list)
  %capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  %capacity = load i32, ptr %capacity.at, !tbaa !36
  %room = sub i32 %capacity, %len
  %wide = sext i32 %room to i64
  ret i64 %wide
}

define internal void @fence.set_len(ptr %list, i64 %len) #0 {
  %short = trunc i64 %len to i32
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  store i32 %short, ptr %len.at, !tbaa !34
  ret void
}

; Whether an element can be written past the end. The collector would read it there in a heap slice.
define internal i1 @fence.has_room(i32 %home, ptr %list) #0 {
  %len = call i32 @fence.len(ptr %list)
  %capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  %capacity = load i32, ptr %capacity.at, !tbaa !36
  %fits = icmp ult i32 %len, %capacity
  %passing = icmp ne i32 %home, <IN_HEAP>
  %both = and i1 %passing, %fits
  ret i1 %both
}

; The address past the end of a slice that has room, which is its last element if `%wanted`.
define internal ptr @fence.push_if(ptr %list, i64 %size, i1 %wanted) #0 {
  %len = call i32 @fence.len(ptr %list)
  %more = zext i1 %wanted to i32
  %longer = add nuw nsw i32 %len, %more
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  store i32 %longer, ptr %len.at, !tbaa !34
  %data = call ptr @fence.data(ptr %list)
  %index = zext i32 %len to i64
  %offset = mul nuw nsw i64 %index, %size
  %element = getelementptr inbounds i8, ptr %data, i64 %offset
  ret ptr %element
}

define internal void @fence.grow_copy(ptr %list, ptr %grow, ptr %site) #0 {
  %block = alloca { i64, [<SLICE_BYTES> x i8] }
  %copy = getelementptr inbounds i8, ptr %block, i64 <HEADER>
  %len.at = getelementptr inbounds i8, ptr %copy, i64 <LEN>
  %capacity.at = getelementptr inbounds i8, ptr %copy, i64 <CAPACITY>
  %buffer.at = getelementptr inbounds i8, ptr %copy, i64 <BUFFER>
  %data = call ptr @fence.data(ptr %list)
  %len = call i32 @fence.len(ptr %list)
  %own.capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  %capacity = load i32, ptr %own.capacity.at, !tbaa !36
  %header = ptrtoint ptr %site to i64
  store i64 %header, ptr %block, !tbaa !18
  store ptr %data, ptr %copy, !tbaa !18
  store i32 %len, ptr %len.at, !tbaa !18
  store i32 %capacity, ptr %capacity.at, !tbaa !18
  %own.buffer.at = getelementptr inbounds i8, ptr %list, i64 <BUFFER>
  %buffer = load ptr, ptr %own.buffer.at, !tbaa !38
  store ptr %buffer, ptr %buffer.at, !tbaa !18
  call void %grow(ptr %copy, ptr %site), !tbaa !18
  %new.data = load ptr, ptr %copy, !tbaa !18
  %new.capacity = load i32, ptr %capacity.at, !tbaa !18
  %new.buffer = load ptr, ptr %buffer.at, !tbaa !18
  call void @fence.fill(ptr %list, ptr %new.data, i32 %len, i32 %new.capacity, ptr %new.buffer)
  ret void
}

; A slice of `%len` elements, which the caller fills. Room for `%lent.capacity` is lent with it, or in the arena room for
; `%capacity` follows it within `%bytes`.
define internal ptr @fence.list(i32 %home, ptr %loan, ptr %room, i64 %bytes, i32 %len, i32 %capacity, i32 %lent.capacity, ptr %site, ptr %at) #0 {
start:
  %lent = icmp eq i32 %home, <IN_LOAN>
  br i1 %lent, label %fill, label %choose
choose:
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  br i1 %on.heap, label %heap, label %arena
heap:
  %empty = icmp eq i32 %len, 0
  br i1 %empty, label %bare, label %call
bare:
  %lasting = call ptr @fence.new(i32 <IN_HEAP>, ptr null, i64 32, i64 32, i64 <POOL_OF_32>, ptr %site, ptr %at)
  call void @fence.fill(ptr %lasting, ptr <NO_BUFFER>, i32 0, i32 0, ptr <NO_BUFFER>)
  ret ptr %lasting
arena:
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %next = getelementptr i8, ptr %cursor, i64 %bytes
  %fits = icmp ule ptr %next, %limit
  br i1 %fits, label %bump, label %call, !prof !11
bump:
  store ptr %next, ptr <CURSOR>, !tbaa !30
  br label %fill
fill:
  %block = phi ptr [ %loan, %start ], [ %cursor, %bump ]
  %header = ptrtoint ptr %site to i64
  store i64 %header, ptr %block, !tbaa !22
  %list = getelementptr inbounds i8, ptr %block, i64 <HEADER>
  %after = getelementptr i8, ptr %list, i64 <SLICE_BYTES>
  %data = select i1 %lent, ptr %room, ptr %after
  %most = select i1 %lent, i32 %lent.capacity, i32 %capacity
  call void @fence.fill(ptr %list, ptr %data, i32 %len, i32 %most, ptr <NO_BUFFER>)
  ret ptr %list
call:
  %blamed = call ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at)
  %made = call nonnull ptr @fence_list_new(i32 %home, ptr %blamed, i32 %len)
  ret ptr %made
}

define internal ptr @fence.zeros(i32 %home, ptr %site, ptr %at, i32 %len, ptr %origin, i32 %line) #0 {
  %bad = icmp slt i32 %len, 0
  %wide = sext i32 %len to i64
  call void @fence.stop_if(i1 %bad, i32 <STOP_SIZE>, ptr %origin, i32 %line, i64 %wide, i64 undef)
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  %blamed = call ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at)
  %list = call nonnull ptr @fence_list_new(i32 %home, ptr %blamed, i32 %len)
  ; This tells LLVM the length.
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  store i32 %len, ptr %len.at, !tbaa !34
  ret ptr %list
}

define internal void @fence.fill(ptr %list, ptr %data, i32 %len, i32 %capacity, ptr %buffer) #0 {
  store ptr %data, ptr %list, !tbaa !32
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  store i32 %len, ptr %len.at, !tbaa !34
  %capacity.at = getelementptr inbounds i8, ptr %list, i64 <CAPACITY>
  store i32 %capacity, ptr %capacity.at, !tbaa !36
  %buffer.at = getelementptr inbounds i8, ptr %list, i64 <BUFFER>
  store ptr %buffer, ptr %buffer.at, !tbaa !38
  ret void
}

define internal i32 @fence.len(ptr %list) #0 {
  %len.at = getelementptr inbounds i8, ptr %list, i64 <LEN>
  %len = load i32, ptr %len.at, !tbaa !34, !range !12
  ret i32 %len
}

define internal ptr @fence.data_or_null(ptr %list) #0 {
  %none = icmp eq ptr %list, null
  br i1 %none, label %nothing, label %some
nothing:
  ret ptr null
some:
  %data = call ptr @fence.data(ptr %list)
  ret ptr %data
}

define internal ptr @fence.data(ptr %list) #0 {
  %data = load ptr, ptr %list, !tbaa !32
  ret ptr %data
}

; With the arena closed or full, a late string is made on the heap at once.
define internal i32 @fence.late_home(i32 %home) #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %last = getelementptr i8, ptr %cursor, i64 <SLACK>
  %full = icmp ugt ptr %last, %limit
  %late = icmp eq i32 %home, <IN_LATE>
  %moves = and i1 %late, %full
  %chosen = select i1 %moves, i32 <IN_HEAP>, i32 %home
  ret i32 %chosen
}

; A new string, or if its `%home` is late one that `promote` will copy. If it has spilled, it is copied now.
define internal ptr @fence.defer(i32 %home, ptr %text, ptr %site) #0 {
  %late = icmp eq i32 %home, <IN_LATE>
  br i1 %late, label %look, label %done
look:
  %len = call i32 @fence.text_len(ptr %text)
  %wide = zext i32 %len to i64
  %end = call ptr @fence.past_text(ptr %text, i64 %wide)
  %next = getelementptr i8, ptr %end, i64 <HEADER>
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %newest = icmp eq ptr %end, %cursor
  %fits = icmp ule ptr %next, %limit
  %stays = and i1 %newest, %fits
  br i1 %stays, label %flag, label %move, !prof !11
flag:
  %header = call i64 @fence.heap_header(ptr %site)
  store i64 %header, ptr %end, !tbaa !22
  store ptr %next, ptr <CURSOR>, !tbaa !30
  %flags.at = getelementptr i8, ptr %text, i64 -<HEADER>
  %plain = load i32, ptr %flags.at, !tbaa !24
  %flags = or i32 %plain, <LATE_TEXT>
  ; As `volatile` it is not narrowed to a byte, which the load of the hash would have to wait for.
  store volatile i32 %flags, ptr %flags.at, !tbaa !24
  br label %done
done:
  ret ptr %text
move:
  %copy = call nonnull ptr @fence_text_to_heap(ptr %site, ptr %text)
  ret ptr %copy
}

define internal ptr @fence.promote(ptr %text) #0 {
  %none = icmp eq ptr %text, null
  br i1 %none, label %done, label %look
look:
  %flags.at = getelementptr i8, ptr %text, i64 -<HEADER>
  %flags = load i32, ptr %flags.at, !tbaa !24
  %flag = and i32 %flags, <LATE_TEXT>
  %late = icmp ne i32 %flag, 0
  br i1 %late, label %move, label %done
move:
  %copy = call nonnull ptr @fence_text_promote(ptr %text)
  ret ptr %copy
done:
  ret ptr %text
}

; An object of `%bytes` with its header set. On the heap it takes `%pooled` bytes of `%pool`, or is big if that is 0.
define internal ptr @fence.new(i32 %home, ptr %loan, i64 %bytes, i64 %pooled, i64 %pool, ptr %site, ptr %at) #0 {
start:
  %plain = ptrtoint ptr %site to i64
  %size = <NARROW> i64 %bytes to <WORD>
  %lent = icmp eq i32 %home, <IN_LOAN>
  br i1 %lent, label %done, label %choose
choose:
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  br i1 %on.heap, label %heap, label %arena
arena:
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %next = getelementptr i8, ptr %cursor, i64 %bytes
  %fits = icmp ule ptr %next, %limit
  br i1 %fits, label %bump, label %spill, !prof !11
bump:
  store ptr %next, ptr <CURSOR>, !tbaa !30
  br label %done
spill:
  %spilled = call ptr @fence_frame_block(<WORD> %size), !tbaa !30
  br label %done
heap:
  %blamed = call ptr @fence.blame(i1 true, ptr %site, ptr %at)
  %big = icmp eq i64 %pooled, 0
  br i1 %big, label %refill, label %small
small:
  %offset = mul i64 %pool, <BUMP_BYTES>
  %free.at = getelementptr i8, ptr <POOLS>, i64 %offset
  %end.at = getelementptr i8, ptr %free.at, i64 <BUMP_LIMIT>
  %free = load ptr, ptr %free.at, !tbaa !30
  %end = load ptr, ptr %end.at, !tbaa !30
  %rest = getelementptr i8, ptr %free, i64 %pooled
  %has.room = icmp ule ptr %rest, %end
  br i1 %has.room, label %take, label %refill, !prof !11
take:
  store ptr %rest, ptr %free.at, !tbaa !30
  br label %flag
refill:
  %refilled = call ptr @fence_heap_block(<WORD> %size), !tbaa !30
  br label %flag
flag:
  %lasting = phi ptr [ %free, %take ], [ %refilled, %refill ]
  %flagged = call i64 @fence.heap_header(ptr %blamed)
  br label %done
done:
  %block = phi ptr [ %loan, %start ], [ %cursor, %bump ], [ %spilled, %spill ], [ %lasting, %flag ]
  %header = phi i64 [ %plain, %start ], [ %plain, %bump ], [ %plain, %spill ], [ %flagged, %flag ]
  store i64 %header, ptr %block, !tbaa !22
  %object = getelementptr inbounds i8, ptr %block, i64 <HEADER>
  ret ptr %object
}

; Before `%count` objects are made. A long chain is mostly in long rows anyway.
define internal void @fence.ask_for_row(i32 %home, i32 %count, i64 %pooled, i64 %pool) #0 {
  %wide = zext i32 %count to i64
  %bytes = mul i64 %wide, %pooled
  %short = icmp ule i64 %bytes, 512
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  %worth = and i1 %short, %on.heap
  br i1 %worth, label %look, label %done
look:
  %offset = mul i64 %pool, <BUMP_BYTES>
  %free.at = getelementptr i8, ptr <POOLS>, i64 %offset
  %end.at = getelementptr i8, ptr %free.at, i64 <BUMP_LIMIT>
  %free = load ptr, ptr %free.at, !tbaa !30
  %end = load ptr, ptr %end.at, !tbaa !30
  %rest = getelementptr i8, ptr %free, i64 %bytes
  %has.room = icmp ule ptr %rest, %end
  br i1 %has.room, label %done, label %ask, !prof !11
ask:
  %class = <NARROW> i64 %pool to <WORD>
  %blocks = <NARROW> i64 %wide to <WORD>
  call void @fence_heap_row(<WORD> %class, <WORD> %blocks), !tbaa !30
  br label %done
done:
  ret void
}

; Whether it is on the heap with the header that a new, owned record from `%site` would get now.
; Only one that `%holds.references` may have been watched since.
define internal i1 @fence.was_made_at(ptr %record, ptr %site, i1 %holds.references) #0 {
  %none = icmp eq ptr %record, null
  br i1 %none, label %nothing, label %some, !prof !10
nothing:
  ret i1 false
some:
  %header.at = getelementptr i8, ptr %record, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %shared = call i64 @fence.heap_header(ptr %site)
  %wanted = add i64 %shared, <OWNED>
  %others = xor i64 <WATCHED>, -1
  %compared = select i1 %holds.references, i64 %others, i64 -1
  %flags = and i64 %header, %compared
  %same = icmp eq i64 %flags, %wanted
  ret i1 %same
}

define internal i64 @fence.heap_header(ptr %site) #0 {
  %stamp = load i64, ptr <STAMP>, !tbaa !46
  %stamped = select i1 <STAMPS>, i64 %stamp, i64 0
  %placed = getelementptr i8, ptr %site, i64 <HEAP>
  %address = ptrtoint ptr %placed to i64
  %flagged = add i64 %address, %stamped
  ret i64 %flagged
}

; Of a new record.
define internal void @fence.own(ptr %record) #0 {
  call void @fence.flag(ptr %record, i64 <OWNED>)
  ret void
}

; Sets a flag that the header does not have.
define internal void @fence.flag(ptr %object, i64 %flag) #0 {
  %header.at = getelementptr i8, ptr %object, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %flagged = add i64 %header, %flag
  store i64 %flagged, ptr %header.at, !tbaa !22
  ret void
}

define internal void @fence.disown_text(ptr %text) #0 {
  %some = call ptr @fence.text_or_empty(ptr %text)
  %flags.at = getelementptr i8, ptr %some, i64 -<HEADER>
  %flags = load i32, ptr %flags.at, !tbaa !24
  %flag = and i32 %flags, <OWNED_TEXT>
  %owned = icmp ne i32 %flag, 0
  br i1 %owned, label %share, label %done
share:
  %shared = xor i32 %flags, <OWNED_TEXT>
  store i32 %shared, ptr %flags.at, !tbaa !24
  br label %done
done:
  ret void
}

define internal void @fence.disown(ptr %record) #0 {
  %none = icmp eq ptr %record, null
  br i1 %none, label %done, label %some
some:
  %header.at = getelementptr i8, ptr %record, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %flag = and i64 %header, <OWNED>
  %owned = icmp ne i64 %flag, 0
  br i1 %owned, label %share, label %done
share:
  %shared = xor i64 %header, <OWNED>
  store i64 %shared, ptr %header.at, !tbaa !22
  br label %done
done:
  ret void
}

; A null closure stops when it is called, and not here.
define internal ptr @fence.code(ptr %closure) #0 {
  %none = icmp eq ptr %closure, null
  br i1 %none, label %nothing, label %some
nothing:
  ret ptr poison
some:
  %code = load ptr, ptr %closure, !tbaa !28
  ret ptr %code
}

define internal ptr @fence.keep(ptr %site, ptr %at, ptr %object) #0 {
  %blamed = call ptr @fence.blame(i1 true, ptr %site, ptr %at)
  %copy = call ptr @fence_keep(ptr %blamed, ptr %object)
  ret ptr %copy
}

define internal ptr @fence.from_c(i32 %home, ptr %site, ptr %at, ptr %bytes) #0 {
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  %blamed = call ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at)
  %text = call ptr @fence_text_from_c(i32 %home, ptr %blamed, ptr %bytes)
  ret ptr %text
}

define internal ptr @fence.arena_mark() #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  ret ptr %cursor
}

; Gives back what the arena has handed out since its cursor was at `%mark`.
define internal void @fence.rewind(ptr %mark) #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %moved = icmp ugt ptr %cursor, %mark
  br i1 %moved, label %give, label %done
give:
  ; The same bytes will hold other types, so no load or store may pass this, whatever its alias class.
  fence syncscope("singlethread") seq_cst
  %peak = load ptr, ptr <ARENA_PEAK>, !tbaa !30
  %higher = icmp ugt ptr %cursor, %peak
  br i1 %higher, label %tell, label %back, !prof !10
tell:
  call void @fence_arena_rewind(ptr %mark)
  br label %done
back:
  store ptr %mark, ptr <CURSOR>, !tbaa !30
  br label %done
done:
  ret void
}

; A draft is a string being written. It starts just past the arena's cursor, where a frame string then stays.
define internal ptr @fence.draft_open() #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  store ptr %limit, ptr <DRAFT_LIMIT>, !tbaa !30
  %end = getelementptr i8, ptr %cursor, i64 <HEADER>
  ret ptr %end
}

; The draft's end, once there is room there for `%most` bytes and the slack.
define internal ptr @fence.draft_room(ptr %end, i64 %most) #0 {
  %bytes = add i64 %most, <SLACK>
  %last = getelementptr i8, ptr %end, i64 %bytes
  %limit = load ptr, ptr <DRAFT_LIMIT>, !tbaa !30
  %fits = icmp ule ptr %last, %limit
  br i1 %fits, label %stay, label %move, !prof !11
stay:
  ret ptr %end
move:
  %size = <NARROW> i64 %bytes to <WORD>
  %moved = call ptr @fence_draft_room(ptr %end, <WORD> %size)
  ret ptr %moved
}

; Where to write `%most` bytes that will follow `%text`: at its end if it has the room, or else in a new draft.
; `%room.at` has the length that `%text` may grow to in place, past which it has slack.
define internal ptr @fence.draft_after(ptr %text, ptr %room.at, i64 %most) #0 {
  %len = call i32 @fence.text_len(ptr %text)
  %wide = zext i32 %len to i64
  %longer = add i64 %wide, %most
  %room = load i64, ptr %room.at
  %fits = icmp ult i64 %longer, %room
  br i1 %fits, label %stay, label %draft, !prof !11
stay:
  %tail = getelementptr inbounds i8, ptr %text, i64 %wide
  ret ptr %tail
draft:
  %start = call ptr @fence.draft_open()
  %end = call ptr @fence.draft_room(ptr %start, i64 %most)
  ret ptr %end
}

; `%text` followed by what has been written up to `%end`, there or in the draft.
define internal ptr @fence.draft_append(ptr %text, ptr %room.at, ptr %site, ptr %end) #0 {
start:
  %first = ptrtoint ptr %text to i64
  %to = ptrtoint ptr %end to i64
  %written = sub i64 %to, %first
  %room = load i64, ptr %room.at
  %in.place = icmp ult i64 %written, %room
  br i1 %in.place, label %done, label %drafted
drafted:
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %draft.limit = load ptr, ptr <DRAFT_LIMIT>, !tbaa !30
  %piece = getelementptr i8, ptr %cursor, i64 <HEADER>
  %from = ptrtoint ptr %piece to i64
  %more = sub i64 %to, %from
  %len = call i32 @fence.text_len(ptr %text)
  %wide = zext i32 %len to i64
  %longer = add i64 %wide, %more
  %moved = icmp ne ptr %draft.limit, %limit
  %empty = icmp eq i64 %more, 0
  %full = icmp ugt i64 %longer, %room
  %elsewhere = or i1 %moved, %empty
  %calls = or i1 %elsewhere, %full
  br i1 %calls, label %call, label %stay
stay:
  %tail = getelementptr inbounds i8, ptr %text, i64 %wide
  %copied = call ptr @fence.draft_bytes(ptr %tail, ptr %piece, i64 %more)
  br label %done
done:
  %whole = phi i64 [ %written, %start ], [ %longer, %stay ]
  %last = getelementptr inbounds i8, ptr %text, i64 %whole
  store i8 0, ptr %last
  ; This drops any hash that a table has kept there.
  %high = shl i64 %whole, 32
  %word = or i64 %high, <TEXT>
  %word.at = getelementptr i8, ptr %text, i64 -<HEADER>
  store i64 %word, ptr %word.at, !tbaa !24
  ret ptr %text
call:
  %made = call nonnull ptr @fence_draft_append(ptr %text, ptr %room.at, ptr %site, ptr %end)
  ret ptr %made
}

; Gives a growing string's spare room back to the arena, if nothing was made there after it. No draft is open.
define internal void @fence.drop_room(ptr %text, ptr %room.at) #0 {
  %room = load i64, ptr %room.at
  %with.slack = add i64 %room, <SLACK>
  %end = call ptr @fence.past_text(ptr %text, i64 %with.slack)
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %is.last = icmp eq ptr %end, %cursor
  %grew = icmp ne i64 %room, 0
  %shrinks = and i1 %grew, %is.last
  br i1 %shrinks, label %shrink, label %done
shrink:
  %len = call i32 @fence.text_len(ptr %text)
  %wide = zext i32 %len to i64
  %next = call ptr @fence.past_text(ptr %text, i64 %wide)
  store ptr %next, ptr <CURSOR>, !tbaa !30
  br label %done
done:
  ret void
}

; The end of a block in the arena that holds a string of `%len` bytes.
define internal ptr @fence.past_text(ptr %text, i64 %len) #0 {
  %last = or i64 %len, 7
  %bytes = add i64 %last, 1
  %end = getelementptr i8, ptr %text, i64 %bytes
  ret ptr %end
}

; A string that was growing, once it is in its `%home` and has no room.
define internal ptr @fence.settle(i32 %home, ptr %text, ptr %room.at, ptr %site, ptr %at) #0 {
  %room = load i64, ptr %room.at
  store i64 0, ptr %room.at
  %grew = icmp ne i64 %room, 0
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  %moves = and i1 %grew, %on.heap
  br i1 %moves, label %move, label %stay
stay:
  ret ptr %text
move:
  %blamed = call ptr @fence.blame(i1 true, ptr %site, ptr %at)
  %copy = call nonnull ptr @fence_text_to_heap(ptr %blamed, ptr %text)
  ret ptr %copy
}

; Copies from a managed string, and gives the end of the copy. Both sides have slack, so a short one is a fixed move.
define internal ptr @fence.draft_bytes(ptr %to, ptr %from, i64 %len) #0 {
  %short = icmp ule i64 %len, <SLACK>
  br i1 %short, label %move, label %copy, !prof !11
move:
  %bytes = load <<SLACK> x i8>, ptr %from, align 1
  store <<SLACK> x i8> %bytes, ptr %to, align 1
  br label %done
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %len, i1 false)
  br label %done
done:
  %end = getelementptr inbounds i8, ptr %to, i64 %len
  ret ptr %end
}

define internal ptr @fence.draft_int(ptr %to, i32 %number) #0 {
  %small = call i1 @fence.is_small(i32 %number)
  br i1 %small, label %look, label %write
look:
  %entry = call i32 @fence.small_number(i32 %number)
  store i32 %entry, ptr %to, align 1
  %len = lshr i32 %entry, 24
  %wide = zext i32 %len to i64
  %end = getelementptr inbounds i8, ptr %to, i64 %wide
  ret ptr %end
write:
  %written = call nonnull ptr @fence_write_int(ptr %to, i32 %number)
  ret ptr %written
}

; Whether a string of two words has room in its home.
define internal i1 @fence.may_pack(i32 %home) #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %last = getelementptr i8, ptr %cursor, i64 24
  %fits = icmp ule ptr %last, %limit
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  %either = or i1 %on.heap, %fits
  ret i1 %either
}

; Of a small number, or if it `%may.be.large` of one within a million of 0.
define internal i64 @fence.count_digits(i32 %number, i1 %may.be.large) #0 {
  br i1 %may.be.large, label %count, label %look
look:
  %entry = call i32 @fence.small_number(i32 %number)
  %high = lshr i32 %entry, 24
  %counted = and i32 %high, 3
  %few = zext i32 %counted to i64
  ret i64 %few
count:
  %digits = call i128 @fence.digits(i32 %number, i1 true)
  %word = trunc i128 %digits to i64
  %spare.bits = call i64 @llvm.ctlz.i64(i64 %word, i1 true)
  %spare = lshr i64 %spare.bits, 3
  %len = sub i64 8, %spare
  ret i64 %len
}

; Of such a number, with zeros after them.
define internal i128 @fence.digits(i32 %number, i1 %may.be.large) #0 {
  %small = call i1 @fence.is_small(i32 %number)
  %large = select i1 %small, i1 false, i1 %may.be.large
  br i1 %large, label %split, label %look
look:
  %entry = call i32 @fence.small_number(i32 %number)
  %digits = and i32 %entry, 16777215
  %few = zext i32 %digits to i128
  ret i128 %few
split:
  %size = call i32 @llvm.abs.i32(i32 %number, i1 true)
  %thousands = udiv i32 %size, 1000
  %units = urem i32 %size, 1000
  %first = call i64 @fence.three_digits(i32 %thousands)
  %last = call i64 @fence.three_digits(i32 %units)
  %placed = shl i64 %last, 24
  %six = or i64 %first, %placed
  ; Each byte of the mask is 15, the bits by which a digit differs from "0".
  %values = and i64 %six, 16557351571215
  %zero.bits = call i64 @llvm.cttz.i64(i64 %values, i1 true)
  %leading = and i64 %zero.bits, 56
  %plain = lshr i64 %six, %leading
  %moved = shl i64 %plain, 8
  %signed = or i64 %moved, 45
  %negative = icmp slt i32 %number, 0
  %word = select i1 %negative, i64 %signed, i64 %plain
  %many = zext i64 %word to i128
  ret i128 %many
}

; Of a number below 1,000, with leading zeros. Every digit has the bits of "0".
define internal i64 @fence.three_digits(i32 %number) #0 {
  %entry = call i32 @fence.small_number(i32 %number)
  %len = lshr i32 %entry, 24
  %bits = shl i32 %len, 3
  %padding = sub i32 24, %bits
  %moved = shl i32 %entry, %padding
  %three = and i32 %moved, 16777215
  %padded = or i32 %three, 3158064
  %wide = zext i32 %padded to i64
  ret i64 %wide
}

; The first `%len` of 16 bytes in a managed string, with zeros after them.
define internal i128 @fence.short_bytes(ptr %from, i64 %len) #0 {
  %bytes = load i128, ptr %from, align 1, !tbaa !24
  %count = trunc i64 %len to i32
  %rest = add i32 %count, -8
  %low = call i64 @fence.first_bytes(i32 %count)
  %high = call i64 @fence.first_bytes(i32 %rest)
  %front = zext i64 %low to i128
  %wide = zext i64 %high to i128
  %back = shl i128 %wide, 64
  %mask = or i128 %front, %back
  %kept = and i128 %bytes, %mask
  ret i128 %kept
}

; Whether it is from `%least` up to `%limit`.
define internal i1 @fence.is_in_range(i32 %number, i32 %least, i32 %limit) #0 {
  %index = sub i32 %number, %least
  %count = sub i32 %limit, %least
  %below = icmp ult i32 %index, %count
  ret i1 %below
}

define internal i1 @fence.is_small(i32 %number) #0 {
  %limit = sub i32 <SMALL_NUMBERS>, <SMALL_NEGATIVES>
  %small = call i1 @fence.is_in_range(i32 %number, i32 -<SMALL_NEGATIVES>, i32 %limit)
  ret i1 %small
}

; Up to three digits, and in the last byte how many.
define internal i32 @fence.small_number(i32 %number) #0 {
  %place = add i32 %number, <SMALL_NEGATIVES>
  %index = zext i32 %place to i64
  %entry.at = getelementptr inbounds i32, ptr @fence_small_numbers, i64 %index
  %entry = load i32, ptr %entry.at
  ret i32 %entry
}

; A new string of two words at most.
define internal ptr @fence.packed_text(i32 %home, ptr %site, ptr %at, i128 %bytes, i64 %len) #0 {
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  br i1 %on.heap, label %heap, label %arena
heap:
  %second = and i64 %len, 8
  %size = add i64 %second, 24
  %has.two = icmp ne i64 %second, 0
  %pool = select i1 %has.two, i64 <POOL_OF_32>, i64 <POOL_OF_24>
  %object = call ptr @fence.new(i32 %home, ptr null, i64 %size, i64 %size, i64 %pool, ptr %site, ptr %at)
  call void @fence.flag(ptr %object, i64 <STRING>)
  call void @fence.set_text_len(ptr %object, i64 %len)
  ; The block of a string of one word ends with that, so its back goes where its front then does.
  %lasting = getelementptr inbounds i8, ptr %object, i64 <HEADER>
  %back.at = getelementptr inbounds i8, ptr %lasting, i64 %second
  %rest = lshr i128 %bytes, 64
  %back = trunc i128 %rest to i64
  store i64 %back, ptr %back.at, !tbaa !24
  %front = trunc i128 %bytes to i64
  store i64 %front, ptr %lasting, !tbaa !24
  ret ptr %lasting
arena:
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %text = call ptr @fence.lay_text(ptr %cursor, i128 %bytes, i64 %len)
  %last = or i64 %len, 7
  %taken = add i64 %last, 1
  %next = getelementptr i8, ptr %text, i64 %taken
  store ptr %next, ptr <CURSOR>, !tbaa !30
  ret ptr %text
}

; A string in this block, of the first `%len` of these bytes, the rest of which are zeros.
define internal ptr @fence.lay_text(ptr %block, i128 %bytes, i64 %len) #0 {
  %text = getelementptr inbounds i8, ptr %block, i64 <HEADER>
  call void @fence.set_text_len(ptr %block, i64 %len)
  %front = trunc i128 %bytes to i64
  %rest = lshr i128 %bytes, 64
  %back = trunc i128 %rest to i64
  %half = insertelement <2 x i64> poison, i64 %front, i32 0
  %whole = insertelement <2 x i64> %half, i64 %back, i32 1
  store <2 x i64> %whole, ptr %text, align 8, !tbaa !24
  ; This lets LLVM drop the mask that a lookup puts on the first word.
  %count = trunc i64 %len to i32
  %mask = call i64 @fence.first_bytes(i32 %count)
  %masked = and i64 %front, %mask
  %is.whole = icmp eq i64 %masked, %front
  call void @llvm.assume(i1 %is.whole)
  ret ptr %text
}

define internal ptr @fence.draft_close(i32 %home, ptr %site, ptr %at, ptr %end) #0 {
  %cursor = load ptr, ptr <CURSOR>, !tbaa !30
  %limit = load ptr, ptr <LIMIT>, !tbaa !30
  %draft.limit = load ptr, ptr <DRAFT_LIMIT>, !tbaa !30
  %text = getelementptr i8, ptr %cursor, i64 <HEADER>
  %from = ptrtoint ptr %text to i64
  %to = ptrtoint ptr %end to i64
  %len = sub i64 %to, %from
  %moved = icmp ne ptr %draft.limit, %limit
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  ; An empty draft may never have asked for room.
  %less = add i64 %len, -1
  %empty.or.huge = icmp uge i64 %less, 2147483647
  %elsewhere = or i1 %moved, %on.heap
  %calls = or i1 %elsewhere, %empty.or.huge
  br i1 %calls, label %copy, label %stay, !prof !10
stay:
  store i8 0, ptr %end
  call void @fence.set_text_len(ptr %cursor, i64 %len)
  %next = call ptr @fence.past_text(ptr %text, i64 %len)
  store ptr %next, ptr <CURSOR>, !tbaa !30
  ret ptr %text
copy:
  %blamed = call ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at)
  %made = call nonnull ptr @fence_draft_close(i32 %home, ptr %blamed, ptr %end)
  ret ptr %made
}

; The first 16 bytes nearly always decide, and strings have slack, so those are compared with no branch. Null counts as a
; text of length -1, with no branch either, so that a search reads what it seeks only once.
define internal i1 @fence.text_equal(ptr %first, ptr %second) #0 {
  %same = icmp eq ptr %first, %second
  %a = call ptr @fence.text_or(ptr %first, ptr @fence_null_text)
  %b = call ptr @fence.text_or(ptr %second, ptr @fence_null_text)
  %a.len.at = getelementptr i8, ptr %a, i64 -4
  %b.len.at = getelementptr i8, ptr %b, i64 -4
  %a.len = load i32, ptr %a.len.at, !tbaa !24
  %b.len = load i32, ptr %b.len.at, !tbaa !24
  %a.front = load <16 x i8>, ptr %a, align 1, !tbaa !24
  %b.front = load <16 x i8>, ptr %b, align 1, !tbaa !24
  %differ = icmp ne <16 x i8> %a.front, %b.front
  %apart = bitcast <16 x i1> %differ to i16
  %short = icmp ule i32 %b.len, 16
  br i1 %short, label %decide, label %long, !prof !11
decide:
  %past = shl nsw i32 -1, %b.len
  %within = xor i32 %past, -1
  %places = zext i16 %apart to i32
  %wrong = and i32 %places, %within
  %lengths = xor i32 %a.len, %b.len
  %faults = or i32 %wrong, %lengths
  %frozen = freeze i32 %faults
  %agree = icmp eq i32 %frozen, 0
  ret i1 %agree
long:
  %different = xor i1 %same, true
  %as.long = icmp eq i32 %a.len, %b.len
  %begin.alike = icmp eq i16 %apart, 0
  %may.agree = and i1 %as.long, %begin.alike
  %unsure = and i1 %different, %may.agree
  br i1 %unsure, label %more, label %done
more:
  %is.longer = icmp ugt i32 %b.len, 32
  br i1 %is.longer, label %bytes, label %ends
ends:
  %a.back.at = getelementptr inbounds i8, ptr %a, i32 16
  %b.back.at = getelementptr inbounds i8, ptr %b, i32 16
  %a.back = load <16 x i8>, ptr %a.back.at, align 1, !tbaa !24
  %b.back = load <16 x i8>, ptr %b.back.at, align 1, !tbaa !24
  %backs.differ = icmp ne <16 x i8> %a.back, %b.back
  %backs.apart = bitcast <16 x i1> %backs.differ to i16
  %spare = sub i32 32, %b.len
  %spare.bits = trunc i32 %spare to i16
  %backs.wrong = shl i16 %backs.apart, %spare.bits
  %backs.frozen = freeze i16 %backs.wrong
  %end.alike = icmp eq i16 %backs.frozen, 0
  ret i1 %end.alike
bytes:
  %wide = zext i32 %b.len to i64
  %len = <NARROW> i64 %wide to <WORD>
  %order = call i32 @bcmp(ptr %a, ptr %b, <WORD> %len)
  %equal = icmp eq i32 %order, 0
  ret i1 %equal
done:
  ret i1 %same
}

; The same beside a literal of up to 8 bytes. A word can be read at once from a string that was just packed, and 16 bytes cannot.
define internal i1 @fence.text_is(ptr %text, i64 %bytes, i32 %len) #0 {
  %some = call ptr @fence.text_or(ptr %text, ptr @fence_null_text)
  %len.at = getelementptr i8, ptr %some, i64 -4
  %own.len = load i32, ptr %len.at, !tbaa !24
  %word = load i64, ptr %some, align 1, !tbaa !24
  %frozen = freeze i64 %word
  %mask = call i64 @fence.first_bytes(i32 %len)
  %own.bytes = and i64 %frozen, %mask
  %as.long = icmp eq i32 %own.len, %len
  %alike = icmp eq i64 %own.bytes, %bytes
  %agree = and i1 %as.long, %alike
  ret i1 %agree
}

define internal ptr @fence.text_or_empty(ptr %text) #0 {
  %chosen = call ptr @fence.text_or(ptr %text, ptr @fence_empty_text)
  ret ptr %chosen
}

define internal ptr @fence.text_or(ptr %text, ptr %block) #0 {
  %none = icmp eq ptr %text, null
  %other = getelementptr inbounds i8, ptr %block, i64 <HEADER>
  %chosen = select i1 %none, ptr %other, ptr %text
  ret ptr %chosen
}

define internal void @fence.set_text_len(ptr %block, i64 %len) #0 {
  %high = shl i64 %len, 32
  %word = or i64 %high, <TEXT>
  store i64 %word, ptr %block, !tbaa !24
  ret void
}

define internal i32 @fence.text_len(ptr %text) #0 {
  %len.at = getelementptr i8, ptr %text, i64 -4
  %len = load i32, ptr %len.at, !tbaa !24, !range !12
  ret i32 %len
}

; Only what is on the heap is ever blamed on a line.
define internal ptr @fence.blame(i1 %on.heap, ptr %site, ptr %at) #0 {
  %in.library = icmp ne ptr %at, null
  %moves = and i1 %on.heap, %in.library
  br i1 %moves, label %move, label %stay
move:
  %blamed = call ptr @fence_blame(ptr %site, ptr %at), !tbaa !30
  ret ptr %blamed
stay:
  ret ptr %site
}

define internal void @fence.list_barrier(i32 %home, ptr %list, ptr %slot) #0 {
  %on.heap = icmp eq i32 %home, <IN_HEAP>
  br i1 %on.heap, label %look, label %done
look:
  %buffer.at = getelementptr inbounds i8, ptr %list, i64 <BUFFER>
  %buffer = load ptr, ptr %buffer.at, !tbaa !38
  call void @fence.barrier(ptr %buffer, ptr %slot)
  br label %done
done:
  ret void
}

; In a slice too big for the cache, a loop with `%turns` left fetches a far element, and the chain of a nearer one whose
; link is at `%link`. If it did not come from the element before, as `%next.at` tells, it catches up first.
define internal void @fence.prefetch_chains(ptr %list, i64 %index, i32 %turns, i64 %link, ptr %next.at) #0 {
start:
  %len = call i32 @fence.len(ptr %list)
  %big = icmp ugt i32 %len, 4096
  br i1 %big, label %look, label %done
look:
  %short = trunc i64 %index to i32
  %rest = sub i32 %len, %short
  %fewer = icmp ult i32 %turns, %rest
  %left = select i1 %fewer, i32 %turns, i32 %rest
  %data = call ptr @fence.data(ptr %list)
  %own.at = getelementptr inbounds i64, ptr %data, i64 %index
  %expected = load i64, ptr %next.at
  %next = add i64 %index, 1
  store i64 %next, ptr %next.at
  %follows = icmp eq i64 %index, %expected
  br i1 %follows, label %go.on, label %catch.up, !prof !11
catch.up:
  call void @fence.catch_up(ptr %own.at, i32 %left, i64 %link)
  br label %go.on
go.on:
  call void @fence.prefetch_element(ptr %own.at, i32 12, i32 %left, i64 %link)
  call void @fence.prefetch_chain(ptr %own.at, i32 6, i32 %left, i64 %link)
  br label %done
done:
  ret void
}

define internal void @fence.catch_up(ptr %own.at, i32 %left, i64 %link) noinline nounwind {
start:
  br label %elements
elements:
  %element = phi i32 [ 0, %start ], [ %next.element, %elements ]
  call void @fence.prefetch_element(ptr %own.at, i32 %element, i32 %left, i64 %link)
  %next.element = add i32 %element, 1
  %more.elements = icmp ult i32 %next.element, 12
  br i1 %more.elements, label %elements, label %chains
chains:
  %chain = phi i32 [ 0, %elements ], [ %next.chain, %chains ]
  call void @fence.prefetch_chain(ptr %own.at, i32 %chain, i32 %left, i64 %link)
  %next.chain = add i32 %chain, 1
  %more.chains = icmp ult i32 %next.chain, 6
  br i1 %more.chains, label %chains, label %done
done:
  ret void
}

define internal void @fence.prefetch_element(ptr %own.at, i32 %ahead, i32 %left, i64 %link) #0 {
  %within = icmp ult i32 %ahead, %left
  br i1 %within, label %fetch, label %done
fetch:
  %element.at = getelementptr inbounds i64, ptr %own.at, i32 %ahead
  %element = load ptr, ptr %element.at, !tbaa !18
  %link.at = getelementptr i8, ptr %element, i64 %link
  call void @fence.prefetch(ptr %link.at)
  br label %done
done:
  ret void
}

define internal void @fence.prefetch_chain(ptr %own.at, i32 %ahead, i32 %left, i64 %link) #0 {
  %within = icmp ult i32 %ahead, %left
  br i1 %within, label %look, label %done
look:
  %element.at = getelementptr inbounds i64, ptr %own.at, i32 %ahead
  %element = load ptr, ptr %element.at, !tbaa !18
  %none = icmp eq ptr %element, null
  br i1 %none, label %done, label %fetch
fetch:
  %link.at = getelementptr inbounds i8, ptr %element, i64 %link
  %head = load ptr, ptr %link.at
  call void @fence.prefetch(ptr %head)
  call void @fence.prefetch_around(ptr %head)
  br label %done
done:
  ret void
}

; The processor follows short steps by itself.
define internal void @fence.prefetch_link(ptr %from, ptr %to) #0 {
  %start = ptrtoint ptr %from to i64
  %end = ptrtoint ptr %to to i64
  %step = sub i64 %end, %start
  %shifted = add i64 %step, 256
  %far = icmp ugt i64 %shifted, 512
  br i1 %far, label %jumps, label %done, !prof !10
jumps:
  %some = icmp ne ptr %to, null
  br i1 %some, label %fetch, label %done
fetch:
  call void @fence.prefetch_around(ptr %to)
  br label %done
done:
  ret void
}

define internal void @fence.prefetch_around(ptr %object) #0 {
  %back1 = getelementptr i8, ptr %object, i64 -64
  call void @fence.prefetch(ptr %back1)
  %back2 = getelementptr i8, ptr %object, i64 -128
  call void @fence.prefetch(ptr %back2)
  %back3 = getelementptr i8, ptr %object, i64 -192
  call void @fence.prefetch(ptr %back3)
  %on1 = getelementptr i8, ptr %object, i64 64
  call void @fence.prefetch(ptr %on1)
  ret void
}

; It may be given any address.
define internal void @fence.prefetch(ptr %address) #0 {
  call void @llvm.prefetch.p0(ptr %address, i32 0, i32 3, i32 1)
  ret void
}

define internal void @fence.barrier(ptr %parent, ptr %slot) #0 {
  %header.at = getelementptr i8, ptr %parent, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %flag = and i64 %header, <WATCHED>
  %watched = icmp ne i64 %flag, 0
  br i1 %watched, label %tell, label %done, !prof !10
tell:
  call void @fence_barrier(ptr %parent, ptr %slot), !tbaa !22
  br label %done
done:
  ret void
}

define internal void @fence.slot(ptr %frame, i64 %index, ptr %reference) #0 {
  %slots = getelementptr inbounds i8, ptr %frame, i64 <FRAME_BYTES>
  %slot = getelementptr inbounds ptr, ptr %slots, i64 %index
  store ptr %reference, ptr %slot, !tbaa !40
  ret void
}

define internal ptr @fence.push_frame(ptr %frame, i64 %count) #0 {
  %previous = load ptr, ptr <TOP>, !tbaa !40
  store ptr %previous, ptr %frame, !tbaa !40
  %count.at = getelementptr inbounds i8, ptr %frame, i64 <FRAME_COUNT>
  %slots = <NARROW> i64 %count to <WORD>
  store <WORD> %slots, ptr %count.at, !tbaa !40
  store ptr %frame, ptr <TOP>, !tbaa !40
  ret ptr %previous
}

define internal void @fence.pop_frame(ptr %previous) #0 {
  store ptr %previous, ptr <TOP>, !tbaa !40
  ret void
}

define internal i1 @fence.due() #0 {
  %poll = load i64, ptr <POLL>, !tbaa !30
  %wanted = icmp ne i64 %poll, 0
  %due = and i1 %wanted, <COLLECTS>
  ret i1 %due
}

define internal i64 @fence.declare() #0 {
  %before = load i64, ptr <STAMP>, !tbaa !46
  %declared = or i64 %before, <DECLARED>
  store i64 %declared, ptr <STAMP>, !tbaa !46
  ret i64 %before
}

define internal i64 @fence.tag(i64 %tag) #0 {
  %before = load i64, ptr <STAMP>, !tbaa !46
  %declared = and i64 %before, <DECLARED>
  %tagged = or i64 %declared, %tag
  store i64 %tagged, ptr <STAMP>, !tbaa !46
  ret i64 %before
}

define internal i64 @fence.stamp() #0 {
  %stamp = load i64, ptr <STAMP>, !tbaa !46
  ret i64 %stamp
}

define internal void @fence.restamp(i64 %before) #0 {
  store i64 %before, ptr <STAMP>, !tbaa !46
  ret void
}

define internal void @fence.cap(ptr %list, ptr %field, i32 %most) #0 {
  %none = icmp eq ptr %list, null
  %capped = call i1 @fence.is_capped(ptr %list)
  %settled = or i1 %none, %capped
  br i1 %settled, label %done, label %set, !prof !11
set:
  call void @fence_cap_set(ptr %list, ptr %field, i32 %most)
  br label %done
done:
  ret void
}

define internal void @fence.uncap(ptr %list) #0 {
  %capped = call i1 @fence.is_capped(ptr %list)
  br i1 %capped, label %clear, label %done
clear:
  call void @fence_cap_clear(ptr %list)
  br label %done
done:
  ret void
}

define internal void @fence.check_cap(ptr %list) #0 {
  %capped = call i1 @fence.is_capped(ptr %list)
  br i1 %capped, label %check, label %done, !prof !10
check:
  call void @fence_cap_check(ptr %list)
  br label %done
done:
  ret void
}

define internal i1 @fence.is_capped(ptr %list) #0 {
  %none = icmp eq ptr %list, null
  br i1 %none, label %nothing, label %some
nothing:
  ret i1 false
some:
  %header.at = getelementptr i8, ptr %list, i64 -<HEADER>
  %header = load i64, ptr %header.at, !tbaa !22
  %flag = and i64 %header, <CAPPED>
  %capped = icmp ne i64 %flag, 0
  ret i1 %capped
}

define internal ptr @fence.row_or_null(ptr %column, i64 %entity, i64 %stride) #0 {
  %entities = call i64 @fence.entities()
  %made = icmp ult i64 %entity, %entities
  br i1 %made, label %some, label %nothing
some:
  %row = call ptr @fence.row_at(ptr %column, i64 %entity, i64 %stride)
  ret ptr %row
nothing:
  ret ptr null
}

define internal ptr @fence.row(ptr %column, i64 %entity, i64 %stride, ptr %origin, i32 %line) #0 {
  call void @fence.was_made(i64 %entity, ptr %origin, i32 %line)
  %row = call ptr @fence.row_at(ptr %column, i64 %entity, i64 %stride)
  ret ptr %row
}

define internal ptr @fence.row_at(ptr %column, i64 %entity, i64 %stride) #0 {
  %chunks.at = getelementptr inbounds i8, ptr %column, i64 <CHUNKS>
  %chunks = load ptr, ptr %chunks.at, !tbaa !42
  %number = udiv i64 %entity, <CHUNK_ROWS>
  %chunk.at = getelementptr inbounds ptr, ptr %chunks, i64 %number
  %chunk = load ptr, ptr %chunk.at, !tbaa !42, !nonnull !13
  %index = urem i64 %entity, <CHUNK_ROWS>
  %offset = mul nuw nsw i64 %index, %stride
  %row = getelementptr inbounds i8, ptr %chunk, i64 %offset
  ret ptr %row
}

define internal i1 @fence.has(ptr %column, i64 %entity) #0 {
  %entities = call i64 @fence.entities()
  %made = icmp ult i64 %entity, %entities
  br i1 %made, label %look, label %never
look:
  %word = call i64 @fence.presence(ptr %column, i64 %entity)
  %bit = and i64 %entity, 63
  %shifted = lshr i64 %word, %bit
  %has = trunc i64 %shifted to i1
  ret i1 %has
never:
  ret i1 false
}

define internal void @fence.set_has(ptr %column, i64 %entity, i1 %present, ptr %origin, i32 %line) #0 {
  call void @fence.was_made(i64 %entity, ptr %origin, i32 %line)
  %word.at = call ptr @fence.word_at(ptr %column, i64 %entity)
  %word = load i64, ptr %word.at, !tbaa !44
  %bit = and i64 %entity, 63
  %mask = shl i64 1, %bit
  %set = or i64 %word, %mask
  %clear = xor i64 %set, %mask
  %changed = select i1 %present, i64 %set, i64 %clear
  store i64 %changed, ptr %word.at, !tbaa !44
  %version = call i64 @fence.version()
  %next = add i64 %version, 1
  store i64 %next, ptr <VERSION>, !tbaa !44
  %was.empty = icmp eq i64 %word, 0
  %fills = and i1 %was.empty, %present
  br i1 %fills, label %fill, label %done, !prof !10
fill:
  %filled.at = call ptr @fence.filled_at(ptr %column, i64 %entity)
  %filled = load i64, ptr %filled.at, !tbaa !44
  %own = call i64 @fence.filled_bit(i64 %entity)
  %more = or i64 %filled, %own
  store i64 %more, ptr %filled.at, !tbaa !44
  br label %done
done:
  ret void
}

; Of an entity that was made. See `Column::claims`.
define internal void @fence.claim(ptr %column, i64 %entity, i1 %holds.references) #0 {
  %table.at = getelementptr inbounds i8, ptr %column, i64 <CLAIMS>
  %table = load ptr, ptr %table.at, !tbaa !42
  %bit.at = getelementptr inbounds i8, ptr %column, i64 <CLAIM_BIT>
  %bit = load i64, ptr %bit.at, !tbaa !42
  %claims.at = getelementptr inbounds i64, ptr %table, i64 %entity
  %claims = load i64, ptr %claims.at, !tbaa !44
  %more = or i64 %claims, %bit
  br i1 %holds.references, label %look, label %set
set:
  store i64 %more, ptr %claims.at, !tbaa !44
  ret void
look:
  %known = icmp eq i64 %more, %claims
  br i1 %known, label %done, label %first, !prof !11
first:
  %id = trunc i64 %entity to i32
  call void @fence_row_claim(ptr %column, i32 %id)
  br label %done
done:
  ret void
}

; The first entity after the word of `%first` that may have the column, or else the end of the 64 words around that one.
; It forgets that word if it is `%empty`, unless workers may be looking too.
define internal i64 @fence.next_filled(ptr %column, i64 %first, i1 %empty) #0 {
  %filled.at = call ptr @fence.filled_at(ptr %column, i64 %first)
  %filled = load i64, ptr %filled.at, !tbaa !44
  %own = call i64 @fence.filled_bit(i64 %first)
  %set = and i64 %filled, %own
  %is.set = icmp ne i64 %set, 0
  %stale = and i1 %is.set, %empty
  %forgets = select i1 <HAS_WORKERS>, i1 false, i1 %stale
  br i1 %forgets, label %forget, label %look, !prof !10
forget:
  %fewer = xor i64 %filled, %own
  store i64 %fewer, ptr %filled.at, !tbaa !44
  br label %look
look:
  %after = mul i64 %own, -2
  %later = and i64 %filled, %after
  %word = call i64 @llvm.cttz.i64(i64 %later, i1 false)
  %offset = shl nuw nsw i64 %word, 6
  %base = and i64 %first, -4096
  %next = add nuw nsw i64 %base, %offset
  ret i64 %next
}

define internal ptr @fence.filled_at(ptr %column, i64 %entity) #0 {
  %table.at = getelementptr inbounds i8, ptr %column, i64 <FILLED>
  %table = load ptr, ptr %table.at, !tbaa !42
  %number = lshr i64 %entity, 12
  %filled.at = getelementptr inbounds i64, ptr %table, i64 %number
  ret ptr %filled.at
}

define internal i64 @fence.filled_bit(i64 %entity) #0 {
  %word = lshr i64 %entity, 6
  %place = and i64 %word, 63
  %bit = shl i64 1, %place
  ret i64 %bit
}

; The sign bits of 64 bytes.
define internal i64 @fence.signs(ptr %bytes) #0 {
  %all = load <64 x i8>, ptr %bytes, align 1
  %negative = icmp slt <64 x i8> %all, zeroinitializer
  %signs = bitcast <64 x i1> %negative to i64
  ret i64 %signs
}

; The presence bits of the 64 entities around this one.
define internal i64 @fence.presence(ptr %column, i64 %entity) #0 {
  %word.at = call ptr @fence.word_at(ptr %column, i64 %entity)
  %word = load i64, ptr %word.at, !tbaa !44
  ret i64 %word
}

define internal ptr @fence.word_at(ptr %column, i64 %entity) #0 {
  %bits = load ptr, ptr %column, !tbaa !42
  %number = lshr i64 %entity, 6
  %word.at = getelementptr inbounds i64, ptr %bits, i64 %number
  ret ptr %word.at
}

define internal void @fence.was_made(i64 %entity, ptr %origin, i32 %line) #0 {
  %entities = call i64 @fence.entities()
  %bad = icmp uge i64 %entity, %entities
  call void @fence.stop_if(i1 %bad, i32 <STOP_ENTITY>, ptr %origin, i32 %line, i64 %entity, i64 %entities)
  ret void
}

define internal i64 @fence.entities() #0 {
  %entities = load i64, ptr <ENTITIES>, !tbaa !42
  ret i64 %entities
}

define internal i64 @fence.version() #0 {
  %version = load i64, ptr <VERSION>, !tbaa !44
  ret i64 %version
}

define internal void @fence.stop_if(i1 %bad, i32 %why, ptr %origin, i32 %line, i64 %a, i64 %b) #0 {
  br i1 %bad, label %stop, label %good
stop:
  call void @fence_stop(i32 %why, ptr %origin, i32 %line, i64 %a, i64 %b)
  unreachable
good:
  ret void
}
