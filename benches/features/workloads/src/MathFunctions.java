// Stresses the functions of Math and StrictMath; size is the number of arguments.
public class MathFunctions {
    public static long run(int size) {
        double total = 0;
        for (int n = 1; n <= size; n++) {
            double x = n % 1000 * 0.01 + 0.1;
            total += Math.sin(x) + Math.cos(x) + Math.tan(x / 8) + Math.exp(-x) + Math.log(x) + Math.log10(x);
            total += Math.pow(x, 0.3) + Math.atan2(x, 2) + Math.cbrt(x) + Math.hypot(x, 1) + Math.tanh(x) + StrictMath.sin(x);
        }
        // Math's last bits may differ between VMs.
        return Math.round(total / size * 1e6);
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
