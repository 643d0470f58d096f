//! Every option of the launcher: its spellings, its effect and its line of help. The first row that matches wins.

use std::num::NonZeroUsize;

use cortado_classlib::reports::VersionLine;

use super::Stream::{Stderr, Stdout};
use super::declaration::Form::{Joined, Qualified, Separate, Switch, Toggle, Unsupported};
use super::declaration::{Audience, Declaration, Form, Section};
use super::settings::{Ending, Refusal, count, heap_limit, optional_size, percentage, size, stack_size, store, text};
use super::{Mode, Report};

pub const SECTIONS: &[Section] = &[
    Section { title: "What to do", audience: Audience::Command, options: COMMANDS },
    Section { title: "Launcher", audience: Audience::Launcher, options: LAUNCHER },
    Section { title: "Program", audience: Audience::Vm, options: PROGRAM },
    Section { title: "Modules", audience: Audience::Vm, options: MODULES },
    Section { title: "Memory", audience: Audience::Vm, options: MEMORY },
    Section { title: "Execution", audience: Audience::Vm, options: EXECUTION },
    Section { title: "Debugging the VM", audience: Audience::Vm, options: DEBUGGING },
    Section { title: "Accepted for HotSpot's sake, with no effect", audience: Audience::Vm, options: ACCEPTED },
    Section { title: "Refused, as Cortado lacks the feature", audience: Audience::Vm, options: REFUSED },
];

const fn option(names: &'static str, help: &'static str, form: Form) -> Declaration {
    Declaration { names, form, help }
}

#[rustfmt::skip]
const COMMANDS: &[Declaration] = &[
    option("-jar", "run the Main-Class of the jar that follows",
        Switch(|s| s.jar = true)),
    option("-m --module", "run a module's main class",
        Separate("MODULE[/CLASS]", |s, name| s.set_main_module(name))),
    option("-version", "print the version on stderr and exit",
        Switch(|s| s.print_version(Stderr))),
    option("--version", "print the version on stdout and exit",
        Switch(|s| s.print_version(Stdout))),
    option("-fullversion", "print the JDK's version in one line on stderr and exit",
        Switch(|s| s.print_version_line(VersionLine::Quoted))),
    option("--full-version", "the same on stdout",
        Switch(|s| s.print_version_line(VersionLine::Plain))),
    option("-Xinternalversion", "the same with the VM's version",
        Switch(|s| s.print_version_line(VersionLine::Internal))),
    option("--dry-run", "load the main class, but do not run it",
        Switch(|s| s.options.dry_run = true)),
    option("--list-modules", "list the observable modules and exit",
        Switch(|s| _ = s.print_report(Report::Modules))),
    option("-d --describe-module", "describe a module and exit",
        Separate("MODULE", |s, name| s.print_report(Report::Module(text(name)?.into())))),
    option("--validate-modules", "check the module path for errors and exit",
        Switch(|s| s.validate_modules())),
    option("-? -h -X -help", "print this text on stderr",
        Switch(|s| s.ending = Some(Ending::Help(Stderr)))),
    option("--help-extra --help", "print this text on stdout",
        Switch(|s| s.ending = Some(Ending::Help(Stdout)))),
];

#[rustfmt::skip]
const LAUNCHER: &[Declaration] = &[
    option("-cp -classpath --class-path", "folders and jars, separated by ':'; DIR/* is every jar in DIR",
        Separate("PATH", |s, path| { s.set_class_path(path); Ok(()) })),
    option("--jdk", "the JDK to run on (default: JAVA_HOME, then java on PATH)",
        Separate("DIR", |s, home| store(&mut s.options.jdk, Ok(home)))),
    option("--source", "run a source file written for this Java version",
        Separate("VERSION", |s, version| store(&mut s.source_version, Ok(version)))),
    option("-showversion", "print the version on stderr and go on",
        Switch(|s| s.options.show_version = Some(Stderr))),
    option("--show-version", "print the version on stdout and go on",
        Switch(|s| s.options.show_version = Some(Stdout))),
    option("-XshowSettings", "print settings on stderr: all, vm, properties, locale, system",
        Qualified("SECTION", |s, section| text(section).map(|name| s.options.reports.push(Report::Settings(name.into()))))),
    option("--disable-@files", "read no further @FILE",
        Switch(|s| s.argument_files_disabled = true)),
    option("-server -client", "no effect: there is one VM",
        Switch(|_| {})),
];

#[rustfmt::skip]
const PROGRAM: &[Declaration] = &[
    option("-D", "set a system property",
        Joined("NAME=VALUE", |s, definition| s.define(definition))),
    option("-ea -enableassertions", "enable assertions, in a CLASS or PACKAGE... if one is named",
        Qualified("WHERE", |s, scope| s.set_assertions(scope, true))),
    option("-da -disableassertions", "disable assertions, likewise",
        Qualified("WHERE", |s, scope| s.set_assertions(scope, false))),
    option("-esa -enablesystemassertions", "enable assertions in the JDK's classes",
        Switch(|s| s.options.assertions.system_default = true)),
    option("-dsa -disablesystemassertions", "disable assertions in the JDK's classes",
        Switch(|s| s.options.assertions.system_default = false)),
    option("--enable-preview", "allow classes that use preview features",
        Switch(|s| s.options.enable_preview = true)),
    option("-Xbootclasspath/a:", "add folders and jars to the boot loader's",
        Joined("PATH", |s, path| s.append_to_boot_path(path))),
    option("-XX:AutoBoxCacheMax=", "the greatest value that Integer.valueOf caches",
        Joined("N", |s, value| s.set_property("java.lang.Integer.IntegerCache.high", size(value)?.to_string()))),
    option("ShowCodeDetailsInExceptionMessages", "with -, exceptions do not say what was null",
        Toggle(|s, on| s.options.tuning.omits_null_details = !on)),
    option("-XX:MaxJavaStackTraceDepth=", "the most frames in a stack trace; 0 is no limit",
        Joined("N", |s, value| {
            let depth = count(value).map(|depth| if depth == 0 { usize::MAX } else { depth });
            store(&mut s.options.tuning.max_trace_depth, depth)
        })),
    option("StackTraceInThrowable", "with -, exceptions record no stack trace",
        Toggle(|s, on| s.options.tuning.omits_traces = !on)),
    option("ShowHiddenFrames", "stack traces show the frames of lambdas and method handles",
        Toggle(|s, on| s.options.tuning.shows_hidden_frames = on)),
    option("UseLibmIntrinsic", "with -, Math gives the results of StrictMath",
        Toggle(|s, on| s.options.strict_math = !on)),
    option("-Xshare:auto -Xshare:on", "use the start-up snapshot, or else make it (the default)",
        Switch(|s| s.options.without_snapshot = false)),
    option("-Xshare:off", "neither read nor write the start-up snapshot",
        Switch(|s| s.options.without_snapshot = true)),
    option("-XX:VMOptionsFile=", "read further VM options from a file",
        Joined("FILE", |s, path| store(&mut s.options_file, Ok(path)))),
    option("IgnoreUnrecognizedVMOptions", "pass over unknown options",
        Toggle(|s, on| s.ignore_unrecognized = on)),
];

#[rustfmt::skip]
const MODULES: &[Declaration] = &[
    option("-p --module-path", "modules and folders of modules, separated by ':'",
        Separate("PATH", |s, path| s.set_property("jdk.module.path", path))),
    option("--upgrade-module-path", "modules that replace the JDK's upgradeable ones",
        Separate("PATH", |s, path| s.set_property("jdk.module.upgrade.path", path))),
    option("--add-modules", "resolve these modules too",
        Separate("MODULES", |s, value| s.add_numbered_property("jdk.module.addmods", value))),
    option("--limit-modules", "observe only these modules and what they need",
        Separate("MODULES", |s, value| s.set_property("jdk.module.limitmods", value))),
    option("--add-reads", "let a module read others",
        Separate("MODULE=MODULES", |s, value| s.add_numbered_property("jdk.module.addreads", value))),
    option("--add-exports", "export a package to modules, or to ALL-UNNAMED",
        Separate("MODULE/PACKAGE=MODULES", |s, value| s.add_numbered_property("jdk.module.addexports", value))),
    option("--add-opens", "open a package to reflection, likewise",
        Separate("MODULE/PACKAGE=MODULES", |s, value| s.add_numbered_property("jdk.module.addopens", value))),
    option("--patch-module", "add classes to a module, or replace some",
        Separate("MODULE=PATH", |s, value| s.add_numbered_property("jdk.module.patch", value))),
    option("--enable-native-access", "let these modules call restricted methods",
        Separate("MODULES", |s, value| s.add_numbered_property("jdk.module.enable.native.access", value))),
    option("--illegal-native-access", "allow, warn or deny when other modules call them (JDK 25)",
        Separate("MODE", |s, mode| s.set_property("jdk.module.illegal.native.access", mode))),
    option("--sun-misc-unsafe-memory-access", "allow, warn, debug or deny sun.misc.Unsafe's use (JDK 25)",
        Separate("MODE", |s, mode| s.set_property("sun.misc.unsafe.memory.access", mode))),
    option("--show-module-resolution", "print how modules are resolved",
        Switch(|s| s.put_property("jdk.module.showModuleResolution".as_ref(), "true".as_ref()))),
];

#[rustfmt::skip]
const MEMORY: &[Declaration] = &[
    option("-mx -Xmx -XX:MaxHeapSize=", "the heap's limit, such as 512m or 4g",
        Joined("SIZE", |s, value| store(&mut s.options.memory.max_heap, heap_limit(value)))),
    option("-XX:MaxRAMPercentage=", "the same as a share of the machine's or the container's memory",
        Joined("N", |s, value| store(&mut s.options.memory.heap_percentage, percentage(value)))),
    option("-XX:MaxRAM=", "the memory of which that is a share",
        Joined("SIZE", |s, value| optional_size(value).map(|bytes| s.options.memory.machine = bytes))),
    option("-ms -Xms -XX:InitialHeapSize=", "the heap's first size",
        Joined("SIZE", |s, value| optional_size(value).map(|bytes| s.options.memory.initial_heap = bytes))),
    option("-Xmn -XX:MaxNewSize=", "the nursery's size",
        Joined("SIZE", |s, value| optional_size(value).map(|bytes| s.options.memory.nursery = bytes))),
    option("-XX:ParallelGCThreads=", "the most threads that share a collection",
        Joined("N", |s, value| count(value).map(|n| s.options.memory.collector_threads = NonZeroUsize::new(n)))),
    option("-Xnoclassgc", "never unload a class or free compiled code",
        Switch(|s| s.options.memory.keeps_classes = true)),
    option("-ss -Xss", "each thread's stack size",
        Joined("SIZE", |s, value| stack_size(value, 1).map(|bytes| s.options.memory.thread_stack = bytes))),
    option("-XX:ThreadStackSize=", "the same in kilobytes",
        Joined("N", |s, value| stack_size(value, 1024).map(|bytes| s.options.memory.thread_stack = bytes))),
    option("ExitOnOutOfMemoryError CrashOnOutOfMemoryError", "exit with status 3 when the heap is full",
        Toggle(|s, on| s.options.memory.exits_when_full = on)),
    option("DisableExplicitGC", "System.gc does nothing",
        Toggle(|s, on| s.options.tuning.ignores_explicit_gc = on)),
    option("--finalization=", "enabled, or disabled so that no finalize method is called",
        Joined("MODE", |s, mode| s.set_finalization(mode))),
    option("-XX:MaxDirectMemorySize=", "the limit on direct buffers",
        Joined("SIZE", |s, value| s.set_property("sun.nio.MaxDirectMemorySize", size(value)?.to_string()))),
];

#[rustfmt::skip]
const EXECUTION: &[Declaration] = &[
    option("-Xmixed", "interpret, and compile what is hot (the default)",
        Switch(|s| s.set_mode(Mode::Mixed))),
    option("-Xint", "only interpret",
        Switch(|s| s.set_mode(Mode::Interpreted))),
    option("-Xcomp", "compile each method at its first call",
        Switch(|s| s.set_mode(Mode::Compiled))),
    option("-Xbatch", "wait for each compilation, so that runs repeat",
        Switch(|s| s.options.compilation.batch = true)),
    option("BackgroundCompilation", "with -, the same as -Xbatch",
        Toggle(|s, on| s.options.compilation.batch = !on)),
    option("-XX:TieredStopAtLevel=", "0: interpreter; 1 to 3: baseline compiler; 4: all tiers",
        Joined("N", |s, level| s.stop_at_level(level))),
    option("-XX:ActiveProcessorCount=", "how many processors the VM and the program are to assume",
        Joined("N", |s, value| {
            s.options.processors = if value == "-1" { None } else { NonZeroUsize::new(count(value)?) };
            Ok(())
        })),
    option("-XX:CompileCommand=", "inline, dontinline, blackhole, exclude or compileonly",
        Joined("ACTION,CLASS.METHOD", |s, command| s.add_compile_commands(text(command)?))),
    option("-XX:CompileCommandFile=", "the same, with one command on each line",
        Joined("FILE", |s, path| s.read_compile_commands(path))),
    option("-Xlog", "log on stderr: jit, class, link, gc or all, with commas",
        Qualified("TOPICS", |s, topics| s.log(topics))),
    option("-Xloggc:", "the same as -Xlog:gc; no file is written",
        Joined("FILE", |s, file| s.log(format!("gc:{}", file.display()).as_ref()))),
    option("-verbose", "the same for class or gc",
        Qualified("TOPIC", |s, topic| s.verbose(topic))),
    option("-verbosegc", "the same as -Xlog:gc",
        Switch(|s| s.options.log.gc = true)),
    option("PrintCompilation", "the same as -Xlog:jit",
        Toggle(|s, on| s.options.log.jit = on)),
    option("PrintGC PrintGCDetails", "the same as -Xlog:gc",
        Toggle(|s, on| s.options.log.gc = on)),
];

#[rustfmt::skip]
const DEBUGGING: &[Declaration] = &[
    option("VerifyHeap", "check the heap at each collection",
        Toggle(|s, on| s.options.debugging.verify_heap = on)),
    option("-XX:CollectEvery=", "collect whenever this much has been allocated",
        Joined("SIZE", |s, value| store(&mut s.options.debugging.collect_every, size(value)))),
    option("FatalCompileErrors", "stop when a method fails to compile",
        Toggle(|s, on| s.options.debugging.jit.fatal_errors = on)),
    option("VerifyIR", "check the IR after each pass",
        Toggle(|s, on| s.options.debugging.jit.verify_ir = on)),
    option("AssumeBacklog", "compile as if many methods were waiting",
        Toggle(|s, on| s.options.debugging.jit.assume_backlog = on)),
    option("DeoptimizeAtEveryGuard", "let every speculation fail",
        Toggle(|s, on| s.options.debugging.jit.deoptimize_at_every_guard = on)),
    option("-XX:CompileLimit=", "do only the first N compilations",
        Joined("N", |s, value| store(&mut s.options.debugging.jit.compile_limit, count(value)))),
    option("-XX:PrintIR=", "print the IR of methods whose name contains TEXT",
        Joined("TEXT", |s, value| store(&mut s.options.debugging.jit.print_ir, text(value)))),
    option("-XX:PrintCode=", "print the machine code of such methods",
        Joined("TEXT", |s, value| store(&mut s.options.debugging.jit.print_code, text(value)))),
    option("-XX:DisablePass=", "skip these passes of the optimiser",
        Joined("NAME[,NAME]", |s, names| {
            s.options.debugging.jit.disabled_passes.extend(text(names)?.split(',').map(String::from));
            Ok(())
        })),
    option("-XX:Miscompile=", "have PASS break methods whose name contains TEXT",
        Joined("PASS:TEXT", |s, fault| {
            let fault = text(fault)?.parse::<cortado_jit::PlantedFault>();
            store(&mut s.options.debugging.jit.planted_fault, fault.map_err(|()| Refusal::Expected("PASS:TEXT")))
        })),
    option("PrintTouchedMethodsAtExit", "list the classes and methods of java.base that were used",
        Toggle(|s, on| s.options.debugging.print_touched_methods = on)),
    option("PerfMap", "name compiled code for perf, in /tmp/perf-PID.map",
        Toggle(|s, on| s.options.debugging.jit.perf_map = on)),
];

#[rustfmt::skip]
const ACCEPTED: &[Declaration] = &[
    option("-Xverify -Xverify:all -Xverify:remote -Xverify:none -noverify -Xrs -Xdiag -Xdebug -Xfuture -Xcheck:jni",
        "", Switch(|_| {})),
    option("UseG1GC UseParallelGC UseSerialGC UseZGC ZGenerational UseShenandoahGC UseEpsilonGC UseNUMA UseTLAB \
            UseAdaptiveSizePolicy UseGCOverheadLimit UseStringDeduplication ParallelRefProcEnabled AlwaysPreTouch \
            ExplicitGCInvokesConcurrent UseLargePages UseTransparentHugePages UseCompressedOops \
            UseCompressedClassPointers UseCompactObjectHeaders UseContainerSupport UseBiasedLocking UsePerfData \
            PerfDisableSharedMem HeapDumpOnOutOfMemoryError TieredCompilation SegmentedCodeCache UseCodeCacheFlushing \
            DoEscapeAnalysis UseSuperWord UseCountedLoopSafepoints OptimizeStringConcat DontCompileHugeMethods \
            PreserveFramePointer DebugNonSafepoints OmitStackTraceInFastThrow CompactStrings \
            UseFMA UseAES UseSHA UseCondCardMark UseThreadPriorities UseDynamicNumberOfGCThreads ResizeTLAB \
            UseDynamicNumberOfCompilerThreads UseOnStackReplacement UseLoopPredicate UseVectorCmov Inline \
            EliminateAllocations EliminateLocks EliminateAutoBox AlwaysCompileLoopMethods RestrictContended \
            ClassUnloading ClassUnloadingWithConcurrentMark ScavengeBeforeFullGC ShrinkHeapInSteps ZUncommit \
            G1UseAdaptiveIHOP AlwaysActAsServerClassMachine NeverActAsServerClassMachine UseSharedSpaces \
            BytecodeVerificationLocal BytecodeVerificationRemote VerifyMethodHandles VerifyDependencies \
            DisplayVMOutput DisplayVMOutputToStderr DisplayVMOutputToStdout CreateCoredumpOnCrash MaxFDLimit \
            EnableContended ReduceSignalUsage UseSignalChaining CheckJNICalls ZProactive UseHugeTLBFS \
            HeapDumpBeforeFullGC HeapDumpAfterFullGC ShowMessageBoxOnError ErrorFileToStderr ErrorFileToStdout \
            UseFastUnorderedTimeStamps AllowRedefinitionToAddDeleteMethods PrintCommandLineFlags PrintVMOptions \
            AggressiveHeap AllowUserSignalHandlers AOTClassLinking ExtensiveErrorReports PerfDataSaveToFile UseSHM \
            VerifySharedSpaces UseCMoveUnconditionally UseRTMLocking UseRTMDeopt UseAESIntrinsics UseAESCTRIntrinsics \
            UseAdler32Intrinsics UseBASE64Intrinsics UseCRC32Intrinsics UseCRC32CIntrinsics UseChaCha20Intrinsics \
            UseGHASHIntrinsics UseMathExactIntrinsics UseMontgomeryMultiplyIntrinsic UseMontgomerySquareIntrinsic \
            UseMulAddIntrinsic UseMultiplyToLenIntrinsic UsePoly1305Intrinsics UseSHA1Intrinsics UseSHA256Intrinsics \
            UseSHA512Intrinsics UseSquareToLenIntrinsic LogCompilation LogVMOutput PrintAssembly PrintInlining \
            PrintClassHistogram PrintConcurrentLocks PrintFlagsFinal PrintFlagsRanges PrintNMTStatistics \
            AutoCreateSharedArchive PrintWarnings UnlockDiagnosticVMOptions UnlockExperimentalVMOptions",
        "", Toggle(|_, _| {})),
    option("-XX:NewSize= -XX:NewRatio= -XX:SurvivorRatio= -XX:MaxTenuringThreshold= -XX:MinHeapSize= \
            -XX:SoftMaxHeapSize= -XX:MinHeapFreeRatio= -XX:MaxHeapFreeRatio= -XX:MaxGCPauseMillis= \
            -XX:GCTimeRatio= -XX:ConcGCThreads= -XX:G1HeapRegionSize= -XX:G1ReservePercent= \
            -XX:InitiatingHeapOccupancyPercent= -XX:SoftRefLRUPolicyMSPerMB= -XX:MetaspaceSize= \
            -XX:MaxMetaspaceSize= -XX:CompressedClassSpaceSize= -XX:InitialCodeCacheSize= -XX:ReservedCodeCacheSize= \
            -XX:CICompilerCount= -XX:CompileThreshold= -XX:MaxInlineLevel= -XX:MaxInlineSize= -XX:FreqInlineSize= \
            -XX:InlineSmallCode= -XX:LoopUnrollLimit= -XX:StringTableSize= -XX:UseAVX= \
            -XX:UseSSE= -XX:MaxVectorSize= -XX:MaxTrivialSize= -XX:MaxRecursiveInlineLevel= -XX:TypeProfileLevel= \
            -XX:TypeProfileWidth= -XX:MaxNodeLimit= -XX:Tier3InvocationThreshold= -XX:Tier4InvocationThreshold= \
            -XX:Tier4CompileThreshold= -XX:LoopStripMiningIter= -XX:OldSize= -XX:TargetSurvivorRatio= \
            -XX:InitialTenuringThreshold= -XX:PretenureSizeThreshold= -XX:TLABSize= -XX:GCTimeLimit= \
            -XX:GCHeapFreeLimit= -XX:AdaptiveSizePolicyWeight= -XX:G1NewSizePercent= -XX:G1MaxNewSizePercent= \
            -XX:G1HeapWastePercent= -XX:G1MixedGCCountTarget= -XX:G1MixedGCLiveThresholdPercent= \
            -XX:G1RSetUpdatingPauseTimePercent= -XX:G1PeriodicGCInterval= -XX:MinMetaspaceFreeRatio= \
            -XX:MaxMetaspaceFreeRatio= -XX:LargePageSizeInBytes= -XX:ObjectAlignmentInBytes= \
            -XX:ContendedPaddingWidth= -XX:ThreadPriorityPolicy= -XX:GuaranteedSafepointInterval= \
            -XX:NonNMethodCodeHeapSize= -XX:ProfiledCodeHeapSize= -XX:NonProfiledCodeHeapSize= \
            -XX:G1ConcRefinementThreads= -XX:GCPauseIntervalMillis= -XX:ZUncommitDelay= -XX:MinTLABSize= \
            -XX:StringDeduplicationAgeThreshold= -XX:MaxRAMFraction= -XX:MinRAMFraction= -XX:InitialRAMFraction= \
            -XX:Tier3CompileThreshold= -XX:Tier3BackEdgeThreshold= -XX:Tier4BackEdgeThreshold= \
            -XX:PerMethodRecompilationCutoff= -XX:BiasedLockingStartupDelay= -XX:TrimNativeHeapInterval= \
            -XX:CompilerThreadStackSize= -XX:VMThreadStackSize= -XX:ScavengeRootsInCode= -XX:hashCode= \
            -XX:AllocateInstancePrefetchLines= -XX:AllocatePrefetchInstr= -XX:AllocatePrefetchLines= \
            -XX:AllocatePrefetchStepSize= -XX:AllocatePrefetchStyle= -XX:AsyncLogBufferSize= -XX:C1MaxInlineSize= \
            -XX:C1MaxTrivialSize= -XX:G1AdaptiveIHOPNumInitialSamples= -XX:G1OldCSetRegionThresholdPercent= \
            -XX:InitialSurvivorRatio= -XX:LoopStripMiningIterShortLoop= -XX:RTMAbortRatio= -XX:RTMRetryCount= \
            -XX:StartAggressiveSweepingAt= -Xmaxjitcodesize",
        "", Joined("N", |_, value| size(value).map(drop))),
    option("-XX:InitialRAMPercentage= -XX:MinRAMPercentage= -XX:CompileThresholdScaling= \
            -XX:ZCollectionInterval= -XX:ZAllocationSpikeTolerance= -XX:ShenandoahGCHeuristics= -XX:ShenandoahGCMode= \
            -XX:SharedArchiveFile= -XX:AOTCache= -XX:HeapDumpPath= -XX:ErrorFile= -XX:LogFile= \
            -XX:AllocatePrefetchDistance= -XX:ZFragmentationLimit= -XX:CompilationMode= -XX:CompilerDirectivesFile= \
            -XX:NativeMemoryTracking= -XX:DisableIntrinsic= -XX:ControlIntrinsic= --illegal-access=",
        "", Joined("VALUE", |_, _| Ok(()))),
    option("-XX:OnError= -XX:OnOutOfMemoryError=",
        "", Joined("COMMAND", |s, command| s.ignore_command(command))),
    option("-XX:-FlightRecorder -XX:-EnableJVMCI -XX:-UseJVMCICompiler -XX:+DisableAttachMechanism \
            -XX:+EnableDynamicAgentLoading -XX:-EnableDynamicAgentLoading",
        "", Switch(|_| {})),
];

#[rustfmt::skip]
const REFUSED: &[Declaration] = &[
    option("-agentlib: -agentpath: -javaagent: -Xrun", "JVMTI and agents", Unsupported),
    option("-XX:StartFlightRecording -XX:FlightRecorderOptions -XX:+FlightRecorder", "the Flight Recorder",
        Unsupported),
    option("-XX:+StartAttachListener", "the attach API", Unsupported),
    option("-XX:+EnableJVMCI -XX:+UseJVMCICompiler", "JVMCI", Unsupported),
    option("-splash:", "desktop graphics", Unsupported),
    option("-Xshare:dump -XX:ArchiveClassesAtExit -XX:DumpLoadedClassList -XX:AOTCacheOutput -XX:AOTConfiguration",
        "HotSpot's class archives", Unsupported),
    option("-Xbootclasspath: -Xbootclasspath/p:", "gone from the JDK too; see --patch-module",
        Joined("PATH", |_, _| Err(Refusal::Removed))),
];
