// Stresses switches on ints, strings and enums; size is the number of switches of each kind.
public class Switches {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    private static final String[] WORDS = "load store add jump call return swap halt".split(" ");

    private static int cost(String word) {
        return switch (word) {
            case "load", "store" -> 3;
            case "add" -> 1;
            case "jump" -> 2;
            case "call", "return" -> 7;
            default -> 0;
        };
    }

    public static long run(int size) {
        Suit[] suits = Suit.values();
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            int mixed = n * 0x2c1b3c6d >>> 20;
            checksum += cost(WORDS[mixed & 7]);
            checksum += switch (suits[mixed >> 3 & 3]) {
                case CLUBS -> n;
                case DIAMONDS -> checksum >> 7;
                case HEARTS, SPADES -> 5;
            };
            checksum ^= switch (mixed % 10 * 1000) {
                case 0, 7000 -> 11;
                case 2000 -> n << 3;
                case 3000, 9000 -> -n;
                default -> 1;
            };
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
