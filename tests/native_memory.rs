//! Memory outside the heap, under compiled code.

use crate::support::{Program, jdk};

/// Reflection reaches the API that this JDK has.
const CLOSES_A_SHARED_SCOPE: &str = r#"
import java.nio.ByteBuffer;

public class Main {
    static volatile boolean hasStarted;

    static long access(ByteBuffer buffer, long count, boolean writes) {
        long sum = 0;
        if (writes) for (long i = 0; i < count; i++) buffer.put((int) i & 1023, (byte) i);
        else for (long i = 0; i < count; i++) sum += buffer.get((int) i & 1023);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        boolean isOld = Runtime.version().feature() == 17, writes = args[0].equals("write");
        Class<?> scopes = Class.forName(isOld ? "jdk.incubator.foreign.ResourceScope" : "java.lang.foreign.Arena");
        Class<?> segments = Class.forName(scopes.getPackageName() + ".MemorySegment");
        Object scope = scopes.getMethod(isOld ? "newSharedScope" : "ofShared").invoke(null);
        Object segment = isOld ? segments.getMethod("allocateNative", long.class, scopes).invoke(null, 64 << 20, scope)
                : scopes.getMethod("allocate", long.class).invoke(scope, 64 << 20);
        ByteBuffer buffer = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
        for (int i = 0; i < 2000; i++) access(buffer, 500, writes);

        Thread user = new Thread(() -> {
            try {
                hasStarted = true;
                access(buffer, Long.MAX_VALUE, writes);
            } catch (IllegalStateException closed) {
                System.out.println("refused");
            }
        });
        user.start();
        while (!hasStarted) Thread.sleep(10);
        scopes.getMethod("close").invoke(scope);
        user.join();
    }
}"#;

#[test]
fn a_loop_stops_using_a_scope_that_another_thread_closes() {
    let program = Program::compile(CLOSES_A_SHARED_SCOPE);
    let modules = (jdk().feature_version() == 17).then_some("--add-modules=jdk.incubator.foreign");
    for access in ["read", "write"] {
        let run = program.run(modules.into_iter().chain(["-Xbatch", "Main", access])).succeeded();
        assert_eq!(run.stdout, "refused\n");
    }
}
