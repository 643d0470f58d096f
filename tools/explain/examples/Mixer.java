// Slow because a cheap common case shares its method with a long rare one, so that it is not inlined.
public class Mixer {
    static int mix(int x) {
        if ((x & 0xfff) != 0) {
            return x + 1;
        }
        int h = x;
        h = (h ^ h >>> 7) * 75607 + (h << 2 ^ h >> 5 ^ h / 17) - (x ^ h >>> 27) * (x | 99);
        h = (h ^ h >>> 12) * 62899 + (h << 7 ^ h >> 4 ^ h / 15) - (x ^ h >>> 27) * (x | 5);
        h = (h ^ h >>> 19) * 52093 + (h << 7 ^ h >> 1 ^ h / 91) - (x ^ h >>> 27) * (x | 36);
        h = (h ^ h >>> 16) * 30985 + (h << 2 ^ h >> 6 ^ h / 5) - (x ^ h >>> 20) * (x | 5);
        h = (h ^ h >>> 15) * 71965 + (h << 1 ^ h >> 7 ^ h / 89) - (x ^ h >>> 23) * (x | 56);
        h = (h ^ h >>> 16) * 4807 + (h << 9 ^ h >> 4 ^ h / 59) - (x ^ h >>> 27) * (x | 72);
        h = (h ^ h >>> 8) * 46311 + (h << 4 ^ h >> 4 ^ h / 61) - (x ^ h >>> 24) * (x | 4);
        h = (h ^ h >>> 11) * 73935 + (h << 2 ^ h >> 3 ^ h / 83) - (x ^ h >>> 24) * (x | 17);
        h = (h ^ h >>> 16) * 44607 + (h << 9 ^ h >> 7 ^ h / 67) - (x ^ h >>> 23) * (x | 40);
        h = (h ^ h >>> 9) * 78015 + (h << 8 ^ h >> 9 ^ h / 53) - (x ^ h >>> 29) * (x | 6);
        h = (h ^ h >>> 12) * 32817 + (h << 7 ^ h >> 7 ^ h / 87) - (x ^ h >>> 22) * (x | 48);
        h = (h ^ h >>> 13) * 93149 + (h << 6 ^ h >> 2 ^ h / 59) - (x ^ h >>> 28) * (x | 15);
        h = (h ^ h >>> 17) * 22457 + (h << 9 ^ h >> 7 ^ h / 49) - (x ^ h >>> 27) * (x | 95);
        h = (h ^ h >>> 5) * 62515 + (h << 1 ^ h >> 5 ^ h / 93) - (x ^ h >>> 29) * (x | 77);
        return h;
    }

    static int sum(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += mix(i);
        }
        return sum;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int round = 0; round < 40_000; round++) {
            total += sum(10_000);
        }
        System.out.println(total);
    }
}
