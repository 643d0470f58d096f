// Hot loops keep their results and exceptions when arrays overlap, bounds reach the edges and invariants change.
import java.util.*;

public class Main {
    interface Kernel { long run(Data d, int from, int to, int k); }

    static final int SIZE = 300;

    static final class Data {
        int[] i = new int[SIZE], i2 = new int[SIZE];
        long[] l = new long[SIZE], l2 = new long[SIZE];
        double[] d = new double[SIZE], d2 = new double[SIZE];
        float[] f = new float[SIZE], f2 = new float[SIZE];
        byte[] b = new byte[SIZE], b2 = new byte[SIZE];
        char[] c = new char[SIZE], c2 = new char[SIZE];
        boolean[] z = new boolean[SIZE];
        Object any = "text";
        int field = 3;

        Data(boolean overlap) {
            for (int n = 0; n < SIZE; n++) {
                int r = n * 0x9E3779B9;
                i[n] = r; i2[n] = ~r >> 7; l[n] = (long) r * r; l2[n] = -r; d[n] = r / 7.0; d2[n] = n - 20.5;
                f[n] = r / 9f; f2[n] = n + 0.25f; b[n] = (byte) r; b2[n] = (byte) (r >> 9); c[n] = (char) r; c2[n] = (char) ~n;
            }
            if (overlap) { i2 = i; l2 = l; d2 = d; f2 = f; b2 = b; c2 = c; }
        }

        int hash() {
            return Objects.hash(Arrays.hashCode(i), Arrays.hashCode(l), Arrays.hashCode(d), Arrays.hashCode(f),
                    Arrays.hashCode(b), Arrays.hashCode(c), Arrays.hashCode(z), field);
        }
    }

    static final Kernel[] KERNELS = {
        (d, from, to, k) -> { for (int n = from; n < to; n++) d.i[n + k] = Math.max(d.i2[n] * k, -d.i[n]) >> k ^ Math.abs(d.i2[n]) >>> 3; return 0; },
        (d, from, to, k) -> { for (int n = to - 1; n >= from; n--) d.i[n] = Math.min(d.i2[n + k] << k, 99) | d.i[n] & 5; return 0; },
        (d, from, to, k) -> { for (int n = from; n < to; n++) d.l[n + k] = (-d.l2[n] << k) + (d.l[n] >>> 35) - k; return 0; },
        (d, from, to, k) -> { for (int n = from; n <= to; n++) d.d[n + k] = Math.sqrt(Math.abs(d.d2[n])) / -d.d[n] * k + 1.5; return 0; },
        (d, from, to, k) -> { for (int n = from; n != to; n++) d.f[n + k] = Math.abs(d.f2[n] / 3f) - -d.f[n] * 0.5f; return 0; },
        (d, from, to, k) -> { for (int n = from; n < to; n++) d.b[n + k] = (byte) (-d.b2[n] + 1000 ^ k); return 0; },
        (d, from, to, k) -> { for (int n = from; n < to; n++) d.c[n + k] = (char) ((short) (d.c2[n] * 31) - k); return 0; },
        (d, from, to, k) -> { boolean odd = (k & 1) == 1; for (int n = from; n < to; n++) d.z[n] = odd; return 0; },
        (d, from, to, k) -> { double s = 0; for (int n = from; n < to; n++) s += k / d.d2[n]; return Double.doubleToLongBits(s); },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n++) s = s * 3 + d.i[n] / k + d.i2[n] % k; return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n += k | 1) s += ++d.i[n]; return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to / 4; n++) s += d.i[n * (k | 1) + 1]--; return s; },
        (d, from, to, k) -> { for (; from < to; from++, to--) { int t = d.i[from]; d.i[from] = d.i[to]; d.i[to] = t; } return from; },
        (d, from, to, k) -> { long s = 0; do { s += d.b[from]++; from += 3; } while (from < to); return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n++) s += n > k ? d.i[n - k] : d.i[n]; return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n++) s = d.i[n] > d.i2[n] ? s + n : s ^ k; return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n++) s += d.i[n] + (d.any instanceof int[] a ? a[k] : d.field); return s; },
        (d, from, to, k) -> { long s = 0; for (int n = from; n < to; n++) if (k == 1) d.field += d.i[n]; else s += d.field * d.b[n]; return s; },
        (d, from, to, k) -> { long s = 0; for (int n = 0; n < 3; n++) for (int m = n; m < 4; m++) s = s * 7 + d.i[from + n * k + m]; return s; },
    };

    static final int[] FROM = {0, 1, 7, -1, 290, Integer.MIN_VALUE, Integer.MAX_VALUE - 2};
    static final int[] TO = {0, 2, 9, 131, 280, SIZE, Integer.MAX_VALUE, Integer.MIN_VALUE + 1};
    static final int[] K = {0, 1, 2, 3, 7, 15, 16, -1, -3, 33, Integer.MIN_VALUE};

    public static void main(String[] args) {
        for (Kernel kernel : KERNELS) {
            long hash = 0;
            Data warm = new Data(false);
            for (int n = 0; n < 12_000; n++) hash = hash * 31 + kernel.run(warm, n & 3, 270 + n % 9, 1 + n % 3);
            hash += warm.hash();
            // The inputs grow wilder, so that the first of them still meet the first compiled code.
            for (int from : FROM) for (int to : TO) for (int k : K) for (int overlap = 0; overlap < 2; overlap++) {
                if (k > 0 && k < 17 && from >= 0 && from < 9 && to > 9 && to < SIZE) hash = hash * 31 + attempt(kernel, overlap, from, to, k);
            }
            for (int from : FROM) for (int to : TO) for (int k : K) hash = hash * 31 + attempt(kernel, k & 1, from, to, k);
            System.out.println(hash);
        }
    }

    static long attempt(Kernel kernel, int overlap, int from, int to, int k) {
        Data data = new Data(overlap == 1);
        if (k == 3) data.any = data.i2;
        try {
            return kernel.run(data, from, to, k) + data.hash();
        } catch (RuntimeException e) {
            return e.getClass().getName().hashCode() + data.hash();
        }
    }
}
