import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import dev.tensord.v1.CastRequest;
import dev.tensord.v1.CreateSessionRequest;
import dev.tensord.v1.CreateVariableRequest;
import dev.tensord.v1.EvalRequest;
import dev.tensord.v1.LoadModelHeader;
import dev.tensord.v1.LoadModelRequest;
import dev.tensord.v1.ModelServiceGrpc;
import dev.tensord.v1.SessionServiceGrpc;
import dev.tensord.v1.Tensor;
import dev.tensord.v1.TensorInfo;
import dev.tensord.v1.TensorServiceGrpc;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Casts a variable on a tensord server, then has it classify handwritten digits with a Keras model. */
public record Digits(Channel channel, String session) {
  public static void main(String[] args) throws IOException, InterruptedException, StatusException {
    if (args.length != 2) {
      throw new IllegalArgumentException("usage: Digits HOST:PORT DATA_FOLDER");
    }
    Path folder = Path.of(args[1]);
    ManagedChannel channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create()).build();
    try {
      // The server deletes the session once it has been idle for a minute.
      var create = CreateSessionRequest.newBuilder().setIdleTimeout(Duration.newBuilder().setSeconds(60));
      String session = SessionServiceGrpc.newBlockingV2Stub(channel).createSession(create.build()).getSession();

      var digits = new Digits(channel, session);
      digits.castVariable();
      digits.loadModel(folder.resolve("models/digits.keras"));
      digits.classify(folder);
    } finally {
      channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    }
  }

  private void castVariable() throws StatusException {
    var tensors = TensorServiceGrpc.newBlockingV2Stub(channel);
    var value = Tensor.newBuilder().addShape(3).addAllValues(List.of(1.5, -2.5, 3.5));
    TensorInfo w = tensors
        .createVariable(CreateVariableRequest.newBuilder().setSession(session).setValue(value).build())
        .getTensor();
    TensorInfo cast = tensors
        .cast(CastRequest.newBuilder().setSession(session).setX(w.getName()).setDtype("int32").build())
        .getTensor();
    Tensor result = tensors
        .eval(EvalRequest.newBuilder().setSession(session).addOutputs(cast.getName()).build())
        .getValues(0);
    System.out.println(w.getDtype() + " cast to " + cast.getDtype() + ": " + result.getIntValuesList());
  }

  private void loadModel(Path path) throws IOException, InterruptedException, StatusException {
    var call = ModelServiceGrpc.newBlockingV2Stub(channel).loadModel();
    var header = LoadModelHeader.newBuilder().setSession(session).setName("model");
    call.write(LoadModelRequest.newBuilder().setHeader(header).build());
    try (InputStream file = Files.newInputStream(path)) {
      for (byte[] chunk; (chunk = file.readNBytes(1 << 20)).length > 0; ) {
        call.write(LoadModelRequest.newBuilder().setData(ByteString.copyFrom(chunk)).build());
      }
    }
    call.write(LoadModelRequest.newBuilder().setFinish(true).build());
    call.halfClose();
    call.read();
  }

  private void classify(Path folder) throws IOException, StatusException {
    long count = 360;
    var images = Tensor.newBuilder().setDtype("float32").addAllShape(List.of(count, 8L, 8L, 1L));
    var labels = Tensor.newBuilder().setDtype("int32").addShape(count);
    EvalRequest request = EvalRequest.newBuilder()
        .setSession(session)
        .addOutputs("sum(argmax(model(images), axis=1) == labels)")
        .putFeeds("images", images.setData(npyElements(folder.resolve("models/digits-test-x.npy"))).build())
        .putFeeds("labels", labels.setData(npyElements(folder.resolve("digits/labels.npy"))).build())
        .build();
    long right = TensorServiceGrpc.newBlockingV2Stub(channel).eval(request).getValues(0).getIntValues(0);
    System.out.println("digits: " + right + " of " + count + " right");
  }

  /** Skips the header of a .npy file. What follows is laid out as {@code Tensor.data} is. */
  private static ByteString npyElements(Path path) throws IOException {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.LITTLE_ENDIAN);
    return ByteString.copyFrom(file.position(10 + Short.toUnsignedInt(file.getShort(8))));
  }
}
