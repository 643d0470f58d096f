import java.io.*;
import java.math.BigDecimal;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.security.MessageDigest;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;
import java.util.zip.*;

/** A tour of the parts of the library that lean on native code or on the VM: zip, serialization, sockets, logging. */
public class Main {
    record Point(int x, List<String> labels) implements Serializable {}

    static class Account implements Serializable {
        final BigDecimal balance = new BigDecimal("12.50");
        transient int cache = 7;
        Point point = new Point(3, List.of("a", "\u00e9"));
    }

    public static void main(String[] args) throws Exception {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(new GZIPOutputStream(packed))) {
            out.writeObject(new Account());
        }
        Account copy = (Account) new ObjectInputStream(new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))).readObject();
        System.out.println(copy.balance + " " + copy.cache + " " + copy.point.equals(new Account().point));
        System.out.println(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(packed.toByteArray())));

        ExecutorService pool = Executors.newCachedThreadPool();
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            pool.submit(() -> {
                try (Socket peer = server.accept()) {
                    return peer.getInputStream().transferTo(peer.getOutputStream());
                }
            });
            try (var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
                client.getOutputStream().write("echo".getBytes());
                client.shutdownOutput();
                System.out.println(new String(client.getInputStream().readAllBytes()));
            }
        }
        Pipe pipe = Pipe.open();
        Thread reader = new Thread(() -> {
            try {
                pipe.source().read(ByteBuffer.allocate(1));
            } catch (IOException e) {
                System.out.println(e);
            }
        });
        reader.start();
        Thread.sleep(50);
        reader.interrupt();
        reader.join();
        System.out.println(CompletableFuture.supplyAsync(() -> 6, pool).thenApplyAsync(n -> n * 7).get());
        pool.shutdown();

        Logger logger = Logger.getLogger("tour");
        logger.setFilter(record -> {
            System.out.println(record.getSourceClassName() + "." + record.getSourceMethodName() + ": " + record.getMessage());
            return false;
        });
        logger.info("logged");
        System.out.println(ZonedDateTime.ofInstant(Instant.ofEpochSecond(1_000_000_000), ZoneId.of("Europe/Paris")));
        System.out.println(String.format(Locale.GERMANY, "%,.2f", 1234567.891) + " " + UUID.randomUUID().version());
        System.out.println(Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);
    }
}
