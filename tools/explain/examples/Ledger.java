// Slow because each addition locks an object that two threads use.
public class Ledger {
    private long total;

    synchronized void add(int amount) {
        total += amount;
    }

    void addAll() {
        for (int i = 0; i < 10_000_000; i++) {
            add(i & 7);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Ledger ledger = new Ledger();
        Thread other = new Thread(ledger::addAll);
        other.start();
        ledger.addAll();
        other.join();
        System.out.println(ledger.total);
    }
}
