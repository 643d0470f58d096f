/** The C half of the case. */
class Library {
    static final String SOURCE = """
        #include <jni.h>
        #include <pthread.h>
        #include <stdio.h>

        #define JNI(name, ...) (*env)->name(env __VA_OPT__(,) __VA_ARGS__)
        #define STRING "Ljava/lang/String;"

        static JavaVM *vm;
        static jclass main_class;

        static jint twice(JNIEnv *env, jclass class, jint value) { return 2 * value; }

        static void collect(JNIEnv *env) {
            JNI(CallStaticVoidMethod, main_class, JNI(GetStaticMethodID, main_class, "collect", "()V"));
        }

        JNIEXPORT jint JNI_OnLoad(JavaVM *loaded, void *reserved) {
            JNIEnv *env;
            JNINativeMethod method = {"registered", "(I)I", twice};
            vm = loaded;
            (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
            main_class = JNI(NewGlobalRef, JNI(FindClass, "Main"));
            JNI(RegisterNatives, main_class, &method, 1);
            return JNI_VERSION_1_8;
        }

        JNIEXPORT jstring Java_Main_relay(JNIEnv *env, jclass class, jboolean z, jbyte b, jchar c, jshort s, jint i,
                jlong j, jfloat f, jdouble d, jstring t, jdouble d2, jdouble d3, jdouble d4, jdouble d5, jdouble d6,
                jdouble d7, jfloat f8, jdouble d9) {
            jmethodID many = JNI(GetStaticMethodID, class, "many", "(ZBCSIJFD" STRING "DDDDDDFD)" STRING);
            collect(env);
            return JNI(CallStaticObjectMethod, class, many, z, b, c, s, i, j, f, d, t, d2, d3, d4, d5, d6, d7, f8, d9);
        }

        JNIEXPORT jbyte Java_Main_narrow__I(JNIEnv *env, jclass class, jint value) { return value; }
        JNIEXPORT jchar Java_Main_narrow__J(JNIEnv *env, jclass class, jlong value) { return value; }

        JNIEXPORT jfloat Java_Main_fields(JNIEnv *env, jobject this) {
            jclass class = JNI(GetObjectClass, this);
            jfieldID ratio = JNI(GetFieldID, class, "ratio", "F"), small = JNI(GetFieldID, class, "small", "S");
            jfieldID scale = JNI(GetStaticFieldID, class, "scale", "D");
            JNI(SetFloatField, this, ratio, JNI(GetFloatField, this, ratio) * 3);
            JNI(SetShortField, this, small, JNI(GetShortField, this, small) * 3);
            JNI(SetStaticDoubleField, class, scale, JNI(GetStaticDoubleField, class, scale) * 3);
            JNI(SetObjectField, this, JNI(GetFieldID, class, "label", STRING), JNI(NewStringUTF, "new"));
            JNI(MonitorEnter, this);
            JNI(MonitorExit, this);
            JNI(DeleteLocalRef, this);
            jvalue argument = {.f = 5};
            jmethodID half = JNI(GetStaticMethodID, class, "half", "(F)F");
            return JNI(CallStaticFloatMethod, class, half, JNI(CallStaticFloatMethodA, class, half, &argument));
        }

        JNIEXPORT jobjectArray Java_Main_calls(JNIEnv *env, jclass class, jobject receiver) {
            jmethodID name = JNI(GetMethodID, class, "name", "()" STRING);
            jmethodID constructor = JNI(GetMethodID, class, "<init>", "(F" STRING ")V");
            jobject made = JNI(NewObject, class, constructor, 2.5f, JNI(NewStringUTF, "made"));
            jobjectArray results = JNI(NewObjectArray, 3, JNI(GetSuperclass, class), made);
            JNI(SetObjectArrayElement, results, 0, JNI(CallObjectMethod, receiver, name));
            JNI(SetObjectArrayElement, results, 1, JNI(CallNonvirtualObjectMethod, receiver, class, name));
            return results;
        }

        JNIEXPORT jstring Java_Main_strings(JNIEnv *env, jclass class, jstring text) {
            const char *bytes = JNI(GetStringUTFChars, text, NULL);
            jstring copy = JNI(NewStringUTF, bytes);
            JNI(ReleaseStringUTFChars, text, bytes);
            char part[16];
            jchar units[16] = {JNI(GetStringLength, copy), JNI(GetStringUTFLength, copy)};
            JNI(GetStringUTFRegion, copy, 1, 2, part);
            units[2] = (unsigned char) part[3];
            JNI(GetStringRegion, copy, 0, units[0], units + 3);
            return JNI(NewString, units, 3 + units[0]);
        }

        JNIEXPORT jlongArray Java_Main_arrays(JNIEnv *env, jclass class, jintArray values) {
            jint *elements = JNI(GetIntArrayElements, values, NULL), region[2];
            collect(env);
            elements[0] = 10;
            JNI(ReleaseIntArrayElements, values, elements, JNI_COMMIT);
            elements[1] = 20;
            JNI(ReleaseIntArrayElements, values, elements, JNI_ABORT);
            elements = JNI(GetPrimitiveArrayCritical, values, NULL);
            elements[3] = 40;
            JNI(ReleasePrimitiveArrayCritical, values, elements, 0);
            JNI(GetIntArrayRegion, values, 2, 2, region);
            jlong wide[] = {region[0], region[1], JNI(GetArrayLength, values)};
            jlongArray result = JNI(NewLongArray, 4);
            JNI(SetLongArrayRegion, result, 1, 3, wide);
            return result;
        }

        JNIEXPORT jint Java_Main_references(JNIEnv *env, jclass class, jobject object) {
            for (int i = 0; i < 5000000; i++) JNI(DeleteLocalRef, JNI(NewLocalRef, object));
            JNI(PushLocalFrame, 4);
            jweak dying = JNI(NewWeakGlobalRef, JNI(AllocObject, class));
            jobject kept = JNI(PopLocalFrame, JNI(AllocObject, class));
            jweak living = JNI(NewWeakGlobalRef, kept);
            collect(env);
            jint digits[] = {JNI(IsSameObject, dying, NULL), JNI(IsSameObject, living, kept), JNI(IsInstanceOf, living, class),
                JNI(GetObjectRefType, kept), JNI(GetObjectRefType, main_class), JNI(GetObjectRefType, living)}, result = 0;
            for (int i = 0; i < 6; i++) result = 10 * result + digits[i];
            JNI(DeleteWeakGlobalRef, dying);
            JNI(DeleteWeakGlobalRef, living);
            return result;
        }

        JNIEXPORT void Java_Main_fail(JNIEnv *env, jclass class, jint how) {
            jint element;
            jthrowable pending;
            switch (how) {
            case 0: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
            case 1: JNI(FindClass, "no/Such"); break;
            case 2: JNI(GetIntArrayRegion, JNI(NewIntArray, 1), 1, 1, &element); break;
            case 3: JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, class, NULL), 0, class); break;
            case 4: JNI(GetStaticFieldID, class, "absent", "I"); break;
            default:
                JNI(MonitorExit, class);
                pending = JNI(ExceptionOccurred);
                JNI(ExceptionClear);
                if (how == 5 && !JNI(ExceptionCheck)) JNI(Throw, pending);
            }
        }

        JNIEXPORT jobject Java_Main_buffer(JNIEnv *env, jclass class, jobject source) {
            JNI(NewGlobalRef, source);
            return JNI(NewDirectByteBuffer, (char *) JNI(GetDirectBufferAddress, source) + 4, JNI(GetDirectBufferCapacity, source) - 4);
        }

        JNIEXPORT jobject Java_Main_reflect(JNIEnv *env, jclass class, jobject method, jobject field) {
            jobject copy = JNI(ToReflectedMethod, class, JNI(FromReflectedMethod, method), JNI_FALSE);
            jobjectArray results = JNI(NewObjectArray, 2, JNI(GetSuperclass, class), copy);
            JNI(SetObjectArrayElement, results, 1, JNI(ToReflectedField, class, JNI(FromReflectedField, field), JNI_TRUE));
            return results;
        }

        static void *visit(void *unused) {
            JNIEnv *env;
            JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "visitor", NULL};
            char text[32];
            snprintf(text, sizeof text, "status %d", (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8));
            (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, &arguments);
            jclass class = JNI(FindClass, "Main");
            collect(env);
            JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "report", "(" STRING ")V"), JNI(NewStringUTF, text));
            (*vm)->DetachCurrentThread(vm);
            return NULL;
        }

        JNIEXPORT void Java_Main_attach(JNIEnv *env, jclass class) {
            pthread_t thread;
            pthread_create(&thread, NULL, visit, NULL);
            pthread_join(thread, NULL);
        }
        """;
}
