// Slow because each phase takes a branch that none before it did, so that the optimised code is thrown away each time.
public class Phases {
    static int step(int phase, int h) {
        for (int i = 0; i < 100; i++) {
            switch (phase) {
                case 0 -> h = h * 603 + (i >> 1);
                case 1 -> h = h * 413 + (i >> 2);
                case 2 -> h = h * 673 + (i >> 3);
                case 3 -> h = h * 185 + (i >> 4);
                case 4 -> h = h * 183 + (i >> 5);
                case 5 -> h = h * 525 + (i >> 6);
                case 6 -> h = h * 243 + (i >> 7);
                case 7 -> h = h * 23 + (i >> 1);
                case 8 -> h = h * 799 + (i >> 2);
                case 9 -> h = h * 215 + (i >> 3);
                case 10 -> h = h * 563 + (i >> 4);
                case 11 -> h = h * 953 + (i >> 5);
                case 12 -> h = h * 891 + (i >> 6);
                case 13 -> h = h * 571 + (i >> 7);
                case 14 -> h = h * 247 + (i >> 1);
                default -> h++;
            }
        }
        return h;
    }

    public static void main(String[] args) {
        int h = 1;
        for (int phase = 0; phase < 16; phase++) {
            for (int round = 0; round < 100_000; round++) {
                h = step(phase, h);
            }
        }
        System.out.println(h);
    }
}
