// Slow because each phase takes a branch that none before it did, so that the optimised code is thrown away each time.
public class Phases {
    static int step(int phase, int h) {
        for (int i = 0; i < 100; i++) {
            if (phase == 0) h = h * 603 + (i >> 1);
            if (phase == 1) h = h * 413 + (i >> 2);
            if (phase == 2) h = h * 673 + (i >> 3);
            if (phase == 3) h = h * 185 + (i >> 4);
            if (phase == 4) h = h * 183 + (i >> 5);
            if (phase == 5) h = h * 525 + (i >> 6);
            if (phase == 6) h = h * 243 + (i >> 7);
            if (phase == 7) h = h * 23 + (i >> 1);
            if (phase == 8) h = h * 799 + (i >> 2);
            if (phase == 9) h = h * 215 + (i >> 3);
            if (phase == 10) h = h * 563 + (i >> 4);
            if (phase == 11) h = h * 953 + (i >> 5);
            if (phase == 12) h = h * 891 + (i >> 6);
            if (phase == 13) h = h * 571 + (i >> 7);
            if (phase == 14) h = h * 247 + (i >> 1);
            if (phase == 15) h = h * 661 + (i >> 2);
        }
        return h;
    }

    public static void main(String[] args) {
        int h = 1;
        for (int phase = 0; phase < 16; phase++) {
            for (int round = 0; round < 10_000; round++) {
                h = step(phase, h);
            }
        }
        System.out.println(h);
    }
}
