import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.security.PrivilegedExceptionAction;
import java.util.PropertyPermission;
import java.util.Set;
import javax.security.auth.Subject;
import javax.security.auth.x500.X500Principal;

/** Without a Security Manager, an access control context still carries the subject and the callers' domains. */
@SuppressWarnings("removal")
public class Main {
    static final PrivilegedAction<AccessControlContext> GET_CONTEXT = AccessController::getContext;

    static Subject named(String name) {
        return new Subject(true, Set.of(new X500Principal("CN=" + name)), Set.of(), Set.of());
    }

    static String current() {
        try {
            Subject subject = Subject.getSubject(AccessController.getContext());
            return subject == null ? "nobody" : subject.getPrincipals().toString();
        } catch (UnsupportedOperationException newerJdk) {
            return "unsupported";
        }
    }

    static String as(Subject subject, PrivilegedAction<String> action) { return Subject.doAs(subject, action); }

    static String privileged(PrivilegedAction<String> action) { return AccessController.doPrivileged(action); }

    static String allows(AccessControlContext context, String property) {
        try {
            context.checkPermission(new PropertyPermission(property, "read"));
            return "allowed";
        } catch (SecurityException e) {
            return "denied";
        }
    }

    public static void main(String[] args) throws Exception {
        Subject ann = named("ann"), bob = named("bob");
        System.out.println(current() + " " + as(ann, Main::current));
        System.out.println(as(ann, () -> as(bob, Main::current) + current() + as(null, Main::current)));
        System.out.println(as(ann, () -> privileged(Main::current)));
        System.out.println(as(ann, () -> AccessController.doPrivilegedWithCombiner((PrivilegedAction<String>) Main::current)));

        Thread heir = Subject.doAs(bob, (PrivilegedExceptionAction<Thread>) () -> new Thread(() -> System.out.println(current())));
        heir.start();
        heir.join();

        AccessControlContext own = AccessController.getContext();
        System.out.println(allows(own, "java.version") + " " + allows(own, "user.home"));
        System.out.println(privileged(() -> allows(AccessController.getContext(), "user.home")));

        int anns = 0;
        for (int i = 0; i < 30_000; i++) {
            anns += as(i % 3 == 0 ? ann : bob, Main::current).contains("ann") ? 1 : 0;
        }
        System.out.println(anns);

        int nobodies = 0, denials = 0;
        for (int i = 0; i < 30_000; i++) {
            nobodies += as(ann, () -> privileged(Main::current)).equals("nobody") ? 1 : 0;
            denials += allows(AccessController.doPrivileged(GET_CONTEXT), "user.home").equals("denied") ? 1 : 0;
        }
        System.out.println(nobodies + " " + denials);
    }
}
