//! Compiles IR in this process, through the C API of an LLVM library that is loaded at run time.
//!
//! Invariant: each compilation has a context and a target machine of its own, so threads share nothing of LLVM's.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;

use fence_schema::meter::Meter;
use libloading::Library;

use super::backend::{CPU, Codegen, TUNING, WASM_FEATURES, WASM_TRIPLE, WITHOUT_INDVARS};

type Result<T> = std::result::Result<T, String>;
type Ref = *mut c_void;
type Text = *const c_char;
/// Text that the caller must free.
type Message = *mut c_char;

const LEVEL_NONE: c_int = 0;
const LEVEL_DEFAULT: c_int = 2;
const RELOCATE_STATIC: c_int = 1;
const RELOCATE_PIC: c_int = 2;
const CODE_MODEL_DEFAULT: c_int = 0;
const VERIFIER_RETURNS: c_int = 2;
const OBJECT_FILE: c_int = 1;

const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };

macro_rules! api {
    ($($field:ident = $symbol:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Llvm {
            $($field: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Llvm {
            fn bind(library: &'static Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of LLVM's stable C API, and the library stays loaded.
                unsafe { Ok(Self { $($field: *library.get(stringify!($symbol))?,)* }) }
            }
        }
    };
}

api! {
    version = LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    parse_flags = LLVMParseCommandLineOptions(c_int, *const Text, Text);
    dispose_message = LLVMDisposeMessage(Message);
    error_message = LLVMGetErrorMessage(Ref) -> Message;
    dispose_error_message = LLVMDisposeErrorMessage(Message);
    host_triple = LLVMGetDefaultTargetTriple() -> Message;
    find_target = LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> c_int;
    new_machine = LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    dispose_machine = LLVMDisposeTargetMachine(Ref);
    new_layout = LLVMCreateTargetDataLayout(Ref) -> Ref;
    layout_text = LLVMCopyStringRepOfTargetData(Ref) -> Message;
    dispose_layout = LLVMDisposeTargetData(Ref);
    new_context = LLVMContextCreate() -> Ref;
    dispose_context = LLVMContextDispose(Ref);
    discard_names = LLVMContextSetDiscardValueNames(Ref, c_int);
    borrow_buffer = LLVMCreateMemoryBufferWithMemoryRange(Text, usize, Text, c_int) -> Ref;
    buffer_start = LLVMGetBufferStart(Ref) -> *const u8;
    buffer_size = LLVMGetBufferSize(Ref) -> usize;
    dispose_buffer = LLVMDisposeMemoryBuffer(Ref);
    parse = LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> c_int;
    verify = LLVMVerifyModule(Ref, c_int, *mut Message) -> c_int;
    new_tuning = LLVMCreatePassBuilderOptions() -> Ref;
    vectorise_loops = LLVMPassBuilderOptionsSetLoopVectorization(Ref, c_int);
    vectorise_lines = LLVMPassBuilderOptionsSetSLPVectorization(Ref, c_int);
    interleave_loops = LLVMPassBuilderOptionsSetLoopInterleaving(Ref, c_int);
    unroll_loops = LLVMPassBuilderOptionsSetLoopUnrolling(Ref, c_int);
    dispose_tuning = LLVMDisposePassBuilderOptions(Ref);
    run_passes = LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;
    emit = LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Message, *mut Ref) -> c_int;
}

/// An object of LLVM's, with the function that frees it.
struct Owned(Ref, unsafe extern "C" fn(Ref));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each `Owned` is made from a new object and its own disposer.
        unsafe { (self.1)(self.0) }
    }
}

impl Llvm {
    pub fn load(path: &Path) -> Result<Box<Self>> {
        Self::start(path).map_err(|error| format!("{} does not load: {error}", path.display()))
    }

    fn start(path: &Path) -> std::result::Result<Box<Self>, libloading::Error> {
        // SAFETY: LLVM's constructors only fill its own tables.
        let library = Box::leak(Box::new(unsafe { Library::new(path) }?));
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            // SAFETY: as below. A library without this target says so when it is asked for it.
            _ = unsafe {
                library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeWebAssembly{part}")).map(|start| start())
            };
            // SAFETY: these take and return nothing, and no thread uses LLVM yet.
            unsafe { library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{ARCHITECTURE}{part}"))?() };
        }
        let llvm = Self::bind(library)?;
        // The upgrade would verify each module a second time, and abort the process on a fault.
        let flags = [c"fence", c"-disable-auto-upgrade-debug-info"].into_iter().chain(TUNING);
        // A library too old to know this flag passes over it.
        let flags = flags.chain([WITHOUT_INDVARS]);
        let flags: Vec<_> = flags.map(CStr::as_ptr).collect();
        // SAFETY: the count is that of the array, whose strings are static.
        unsafe { (llvm.parse_flags)(flags.len() as c_int, flags.as_ptr(), c"".as_ptr()) };
        Ok(Box::new(llvm))
    }

    pub fn major(&self) -> u32 {
        let mut major = 0;
        // SAFETY: LLVM skips the parts that are null.
        unsafe { (self.version)(&mut major, null_mut(), null_mut()) };
        major
    }

    pub fn compile(&self, text: &str, untrusted: bool, codegen: &Codegen, meter: &mut Meter) -> Result<Vec<u8>> {
        let (machine, header) = self.machine(codegen)?;
        // SAFETY: it takes nothing.
        let context = Owned(unsafe { (self.new_context)() }, self.dispose_context);
        // The context owns the module.
        let module = meter.time("read IR", |_| self.read(&context, &header, text))?;
        // SAFETY: the context is live. Only the parser needs values to have names, and passes are faster without.
        unsafe { (self.discard_names)(context.0, 1) };
        if untrusted || cfg!(debug_assertions) {
            // SAFETY: the module is live.
            meter.time("verify", |_| self.check(|why| unsafe { (self.verify)(module, VERIFIER_RETURNS, why) }))?;
        }
        if let Some(passes) = &codegen.passes {
            meter.time("optimise", |_| self.optimise(module, &machine, passes))?;
        }
        meter.time("generate code", |_| self.generate(module, &machine))
    }

    /// The target machine, and the IR that says so.
    fn machine(&self, codegen: &Codegen) -> Result<(Owned, String)> {
        let level = if codegen.passes.is_some() { LEVEL_DEFAULT } else { LEVEL_NONE };
        let relocate = if codegen.position_independent { RELOCATE_PIC } else { RELOCATE_STATIC };
        // SAFETY: each call gets live strings and the object that the call before it made.
        unsafe {
            let (triple, cpu, features) = match codegen.is_wasm {
                true => (WASM_TRIPLE.into(), c"generic", WASM_FEATURES),
                false => (take((self.host_triple)(), self.dispose_message), CPU, c""),
            };
            let name = format!("{triple}\0");
            let (name, mut target) = (name.as_ptr().cast(), null_mut());
            self.check(|why| (self.find_target)(name, &mut target, why))?;
            let made =
                (self.new_machine)(target, name, cpu.as_ptr(), features.as_ptr(), level, relocate, CODE_MODEL_DEFAULT);
            let machine = Owned(made, self.dispose_machine);
            let layout = Owned((self.new_layout)(machine.0), self.dispose_layout);
            let layout = take((self.layout_text)(layout.0), self.dispose_message);
            Ok((machine, format!("target triple = \"{triple}\" target datalayout = \"{layout}\" ")))
        }
    }

    /// The parser needs the layout to align loads. The header has no line end, so that errors name the right line.
    fn read(&self, context: &Owned, header: &str, text: &str) -> Result<Ref> {
        let source = [header, text, "\0"].concat();
        let mut module = null_mut();
        // SAFETY: `source` ends in a zero and outlives the parser, which frees the buffer.
        self.check(|why| unsafe {
            let buffer = (self.borrow_buffer)(source.as_ptr().cast(), source.len() - 1, c"IR".as_ptr(), 1);
            (self.parse)(context.0, buffer, &mut module, why)
        })?;
        Ok(module)
    }

    fn optimise(&self, module: Ref, machine: &Owned, passes: &str) -> Result<()> {
        let passes = CString::new(passes).map_err(|error| error.to_string())?;
        // SAFETY: the module, machine and tuning are live, and reading an error frees it.
        unsafe {
            let tuning = Owned((self.new_tuning)(), self.dispose_tuning);
            for enable in [self.vectorise_loops, self.vectorise_lines, self.interleave_loops, self.unroll_loops] {
                enable(tuning.0, 1);
            }
            match (self.run_passes)(module, passes.as_ptr(), machine.0, tuning.0) {
                error if error.is_null() => Ok(()),
                error => Err(format!("LUDIC_OPT: {}", take((self.error_message)(error), self.dispose_error_message))),
            }
        }
    }

    fn generate(&self, module: Ref, machine: &Owned) -> Result<Vec<u8>> {
        let mut buffer = null_mut();
        // SAFETY: the module and the machine are live.
        self.check(|why| unsafe { (self.emit)(machine.0, module, OBJECT_FILE, why, &mut buffer) })?;
        let buffer = Owned(buffer, self.dispose_buffer);
        // SAFETY: the buffer holds that many bytes until it is dropped.
        Ok(unsafe { std::slice::from_raw_parts((self.buffer_start)(buffer.0), (self.buffer_size)(buffer.0)) }.to_vec())
    }

    /// Makes a call that fails by returning non-zero and leaving a message.
    fn check(&self, call: impl FnOnce(*mut Message) -> c_int) -> Result<()> {
        let mut why = null_mut();
        let status = call(&mut why);
        // SAFETY: LLVM left null, or a message that is ours to free.
        let why = unsafe { take(why, self.dispose_message) };
        if status == 0 { Ok(()) } else { Err(why.trim_end().into()) }
    }
}

/// # Safety
/// `message` is null, or zero-terminated text that `dispose` frees.
unsafe fn take(message: Message, dispose: unsafe extern "C" fn(Message)) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller promises both.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        dispose(message);
        text
    }
}
