// Digits casts a variable on a tensord server, then has it classify handwritten digits with a Keras model.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "digits/tensord/v1"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: digits HOST:PORT DATA_FOLDER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(address, folder string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	// The server deletes the session once it has been idle for a minute.
	created, err := pb.NewSessionServiceClient(conn).CreateSession(ctx,
		&pb.CreateSessionRequest{IdleTimeout: durationpb.New(time.Minute)})
	if err != nil {
		return err
	}
	session, tensors, models := created.Session, pb.NewTensorServiceClient(conn), pb.NewModelServiceClient(conn)

	if err := castVariable(ctx, tensors, session); err != nil {
		return err
	}
	if err := loadModel(ctx, models, session, filepath.Join(folder, "models/digits.keras")); err != nil {
		return err
	}
	return classify(ctx, tensors, session, folder)
}

func castVariable(ctx context.Context, tensors pb.TensorServiceClient, session string) error {
	w, err := tensors.CreateVariable(ctx, &pb.CreateVariableRequest{
		Session: session,
		Value:   &pb.Tensor{Shape: []int64{3}, Values: []float64{1.5, -2.5, 3.5}},
	})
	if err != nil {
		return err
	}
	cast, err := tensors.Cast(ctx, &pb.CastRequest{Session: session, X: w.Tensor.Name, Dtype: "int32"})
	if err != nil {
		return err
	}
	result, err := tensors.Eval(ctx, &pb.EvalRequest{Session: session, Outputs: []string{cast.Tensor.Name}})
	if err != nil {
		return err
	}
	fmt.Printf("%s cast to %s: %v\n", w.Tensor.Dtype, cast.Tensor.Dtype, result.Values[0].IntValues)
	return nil
}

func loadModel(ctx context.Context, models pb.ModelServiceClient, session, path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	requests := []*pb.LoadModelRequest{{Header: &pb.LoadModelHeader{Session: session, Name: "model"}}}
	for chunk := range slices.Chunk(file, 1<<20) {
		requests = append(requests, &pb.LoadModelRequest{Data: chunk})
	}
	requests = append(requests, &pb.LoadModelRequest{Finish: true})

	stream, err := models.LoadModel(ctx)
	if err != nil {
		return err
	}
	for _, request := range requests {
		if err := stream.Send(request); err == io.EOF {
			break // The server has ended the call, and CloseAndRecv says why.
		} else if err != nil {
			return err
		}
	}
	_, err = stream.CloseAndRecv()
	return err
}

func classify(ctx context.Context, tensors pb.TensorServiceClient, session, folder string) error {
	images, err := npyElements(filepath.Join(folder, "models/digits-test-x.npy"))
	if err != nil {
		return err
	}
	labels, err := npyElements(filepath.Join(folder, "digits/labels.npy"))
	if err != nil {
		return err
	}
	const count = 360
	result, err := tensors.Eval(ctx, &pb.EvalRequest{
		Session: session,
		Outputs: []string{"sum(argmax(model(images), axis=1) == labels)"},
		Feeds: map[string]*pb.Tensor{
			"images": {Dtype: "float32", Shape: []int64{count, 8, 8, 1}, Data: images},
			"labels": {Dtype: "int32", Shape: []int64{count}, Data: labels},
		},
	})
	if err != nil {
		return err
	}
	fmt.Printf("digits: %d of %d right\n", result.Values[0].IntValues[0], count)
	return nil
}

// npyElements skips the header of a .npy file. What follows is laid out as Tensor.data is.
func npyElements(path string) ([]byte, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return file[10+binary.LittleEndian.Uint16(file[8:]):], nil
}
