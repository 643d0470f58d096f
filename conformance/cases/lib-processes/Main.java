import java.io.IOException;
import java.util.List;

/** Child processes: pipes, environment, exit statuses and signals. */
public class Main {
    static String output(Process process) throws Exception {
        return new String(process.getInputStream().readAllBytes()).strip() + " -> " + process.waitFor();
    }

    public static void main(String[] args) throws Exception {
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", "echo $GREETING; echo warned >&2; exit 3").redirectErrorStream(true);
        shell.environment().put("GREETING", "hello");
        System.out.println(output(shell.start()));

        List<Process> stages = ProcessBuilder.startPipeline(List.of(new ProcessBuilder("cat"), new ProcessBuilder("tr", "a-z", "A-Z")));
        try (var input = stages.get(0).getOutputStream()) {
            input.write("through a pipe".getBytes());
        }
        System.out.println(output(stages.get(1)));

        Process sleeper = new ProcessBuilder("sleep", "60").start();
        System.out.println(sleeper.isAlive() + " " + sleeper.toHandle().parent().get().equals(ProcessHandle.current()));
        sleeper.destroy();
        System.out.println(sleeper.onExit().get().exitValue());

        // A child starts with the default action for SIGPIPE, and a broken pipe is only an exception for its parent.
        Process endless = new ProcessBuilder("yes").start();
        endless.getInputStream().close();
        System.out.println(endless.waitFor());
        Process deaf = new ProcessBuilder("sh", "-c", "exec <&-; echo closed; exec sleep 60").start();
        deaf.getInputStream().read();
        try {
            deaf.getOutputStream().write(new byte[1 << 20]);
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }
        System.out.println(deaf.destroyForcibly().waitFor());

        try {
            new ProcessBuilder("./missing").start();
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }
    }
}
